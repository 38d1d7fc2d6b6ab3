#pragma once

#include <array>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "node/comm/containers.hpp"

// PyTorch's flight recorder, as libstdc++ lays it out. Releases add members, so runs of members that have
// stayed together are mirrored here, and each run is found by what it must hold.
namespace ranktop::comm::recorder {

/// The start of the recorder.
struct Ring {
    std::uint8_t enabled, captures_stacks;
    alignas(std::mutex) std::array<std::byte, sizeof(std::mutex)> mutex;
    Vector entries;
    std::uint64_t capacity;
    std::uint64_t next_slot;
    std::uint64_t next_id;  ///< Raised once the entry is whole, which is later than `next_slot`.
};

/// How much of a recorder `find_rank_lists` needs.
using RecorderBytes = std::array<std::byte, 384>;

/// The address of the recorder's map from groups to their ranks. Nothing if this is no recorder.
std::optional<Address> find_rank_lists(Memory& memory, Address address, const RecorderBytes& bytes);

/// The ranks of each group, by its name and in its own order. gloo gives its groups no name here, so
/// they are left out.
std::map<std::string, std::vector<int>> read_rank_lists(Memory& memory, const Map& map);

struct EntryLayout {
    std::size_t size = 0;
    std::size_t group = 0;   ///< Where the group's id, its names, the numbers and the operation are.
    std::size_t shapes = 0;  ///< Where the tensors' ranks, types and sizes are.

    /// From all the bytes of one entry. Nothing if its shape is unknown.
    static std::optional<EntryLayout> find(Address address, std::span<const std::byte> bytes);
};

/// What an entry says without a look at any other memory.
struct EntryState {
    std::uint64_t id = 0;
    std::uint64_t group = 0;  ///< Differs between ranks.
    std::uint64_t number = 0;
    bool is_message = false;  ///< A send, a receive, or a batch of them.
    bool has_event = false;   ///< By which a device will signal its end.
    bool is_retired = false;
    bool is_seen_complete = false;
};

struct EntryText {
    std::string group_name;
    std::string group_description;
    std::string title;  ///< `gloo:all_reduce`, `nccl:send 0->1`.
    std::string sizes;
};

EntryState state_of(const EntryLayout& layout, std::span<const std::byte> entry);

/// Nothing if the entry at `address` is not entry `id`, or is overwritten meanwhile.
std::optional<EntryText> read_text(Memory& memory, const EntryLayout& layout, Address address,
                                   std::uint64_t id);

}  // namespace ranktop::comm::recorder
