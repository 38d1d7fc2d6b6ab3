#pragma once

#include <pthread.h>

#include <array>
#include <optional>
#include <string_view>

#include "node/comm/fetch.hpp"

// The structures of Open MPI and of its `ob1` messaging layer. Each object there points to its class, which
// states its size. Those that have kept their shape from 3.1 to 5.0 are mirrored here and checked by that
// size; in the others, members are found by what they must hold.
namespace ranktop::comm::open_mpi {

struct Class {
    std::array<Address, 7> unused;
    std::uint64_t object_size;
};

struct Object {
    Address type;
    std::int32_t references;
};

struct Mutex {
    Object object;
    pthread_mutex_t mutex;
    std::int32_t spin_lock;
};

struct ListItem {
    Object object;
    Address next, previous;
    std::int32_t is_free;
};

struct List {
    Object object;
    ListItem sentinel;
    std::uint64_t length;
};

struct PoolItem {
    ListItem item;
    Address registration, payload;
};

struct Pool {
    std::array<Address, 10> free_items;
    std::uint64_t limit, item_count, items_per_chunk, waiting, item_size, alignment;
    std::uint64_t payload_size, payload_alignment;
    Address item_type, allocator, registrations;
    Mutex mutex;
    std::array<Address, 3> condition;
    List chunks;
};

struct PointerArray {
    Object object;
    Mutex mutex;
    std::int32_t lowest_free, free_count, size, max_size, block_size;
    Address free_bits, items;
};

struct Component {
    std::array<char, 84> framework;
    std::array<char, 64> name;
    std::int32_t major, minor;
};

struct Group {
    Object object;
    std::int32_t size, own_rank, fortran_handle;
    Address processes;  ///< Each is a pointer to a `Process`, or odd and then the name itself.
};

struct Process {
    ListItem item;
    std::uint32_t job, rank;
};

struct Datatype {
    Object object;
    std::uint64_t flags, size;
};

/// What `ob1` keeps for a communicator.
struct Queues {
    Object object;
    std::uint32_t receives_posted;  ///< Also counts each poll of MPI_Iprobe.
    Mutex matching;
    List wild_receives;
    Mutex creating;
    Address peers;
    std::uint64_t peer_count, last_probed;
};

/// What `ob1` keeps for a rank of a communicator, from its first message on.
struct Peer {
    Object object;
    Address process;
    std::uint16_t received;
    std::uint32_t sent;
    Address out_of_order;
    List receives;
    List unmatched;
};

/// The start of a request. A datatype's converter follows, whose size differs between releases.
struct RequestHead {
    enum Completion : Address { pending = 0, completed = 1 };  ///< Or the address of who waits for it.
    enum State : std::int32_t { active = 2 };
    enum Kind : std::int32_t { send = 1, receive = 2, probe = 4, matching_probe = 6 };

    PoolItem item;
    std::int32_t layer;
    std::array<std::uint64_t, 3> status;
    Address completion;
    std::int32_t state;
    std::array<Address, 7> callbacks;
    std::int32_t is_delivered, is_freed, kind;
    Address communicator, datatype;
};

struct RequestTail {
    std::uint64_t count;
    std::int32_t peer, tag;
    Address process;
    std::uint64_t sequence;

    bool operator==(const RequestTail&) const = default;
};

struct MessageHeader {
    enum Kind : std::uint8_t { whole = 65, rendezvous = 66, remote_get = 67 };

    std::uint8_t kind, flags;
    std::uint16_t communicator;
    std::int32_t source, tag;
    std::uint16_t sequence;
    std::uint64_t size;  ///< Only if the message is not whole.
};

/// The start of a message that no receive has matched.
struct Fragment {
    PoolItem item;
    MessageHeader header;
};

inline constexpr int any_source = -1;
inline constexpr int any_tag = -1;

/// The variables of libmpi that are read, in the order of `export_names`.
struct Exports {
    Address communicators, layer, sends, receives, request_type, layer_request_type, group_type;
};

inline constexpr std::array<std::string_view, 7> export_names{
    "ompi_mpi_communicators",     "mca_pml_base_selected_component",
    "mca_pml_base_send_requests", "mca_pml_base_recv_requests",
    "ompi_request_t_class",       "mca_pml_base_request_t_class",
    "ompi_group_t_class"};

struct Layout {
    Address communicator_type = 0;
    Address queues_type = 0;
    std::size_t id = 0;      ///< In a communicator, as are the next two.
    std::size_t groups = 0;  ///< The local one, then the remote one.
    std::size_t queues = 0;
    std::size_t request_tail = 0;
};

std::uint64_t object_size(Memory& memory, Address type);

/// Nothing while MPI_Init has not got far enough, and for a build of an unknown shape.
std::optional<Layout> find_layout(Memory& memory, const Exports& exports);

/// The collective whose steps carry a tag. Empty for a tag of the program's own.
std::string_view collective_of(int tag, int major_version);

}  // namespace ranktop::comm::open_mpi
