#include "node/comm/gloo_messages.hpp"

#include <pthread.h>

#include <climits>

#include "node/comm/message_list.hpp"

namespace ranktop::comm::gloo {
namespace {

constexpr std::size_t max_pairs = 4096;
constexpr std::size_t max_slots = 256;
constexpr std::size_t max_object_size = 1536;

struct Context {
    Address type;
    std::int32_t rank, size;
    pthread_mutex_t mutex;
    Vector pairs;
};

/// A node of the hash maps from slots to what waits there. A collective's slot has its kind in the top byte,
/// and a message's is its tag.
struct Slot {
    Address next;
    std::uint64_t number;
    Deque transfers;
};

struct Transfer {
    std::uint64_t bytes, offset;
    Address buffer;
};

struct Buffer {
    /// glibc starts a condition variable with the count of all the waits on it.
    struct Condition {
        std::uint64_t waits;
        std::array<std::byte, sizeof(pthread_cond_t) - sizeof(std::uint64_t)> rest;
    };

    Address type, data;
    std::uint64_t size;
    std::array<Address, 2> context;
    pthread_mutex_t mutex;
    Condition received, sent;
};

/// The offset of the first run of `count` hash maps in an object.
std::optional<std::size_t> find_maps(Memory& memory, Address object, std::size_t count) {
    const auto bytes = fetch_array<std::byte>(memory, object, max_object_size);
    for (std::size_t offset = 0; offset < bytes.size(); offset += word) {
        if (field<HashMap>(bytes, offset).is_sound() &&
            field<HashMap>(bytes, offset + (count - 1) * sizeof(HashMap)).is_sound())
            return offset;
    }
    return std::nullopt;
}

class Walk {
public:
    Walk(Memory& memory, const Types& types, Address context, Comm& comm)
        : memory_(&memory), types_(&types), context_(context), comm_(&comm) {}

    void add(const HashMap& map, const PendingMessage& like) {
        if (!map.is_sound()) return;
        for (Address next = map.first; next != 0;) {
            if (++slots_ > max_slots) {
                comm_->is_partial = true;
                return;
            }
            const auto slot = fetch<Slot>(*memory_, next);
            if (slot.number <= INT_MAX && !slot.transfers.empty()) add(next, slot, like);
            next = slot.next;
        }
    }

    std::vector<PendingMessage> found;

private:
    void add(Address address, const Slot& slot, PendingMessage message) {
        // A receive from any source starts with the set of the ranks that it takes.
        const Address place = slot.transfers.front.item + (message.any_source ? sizeof(HashMap) : 0);
        const auto transfer = fetch<Transfer>(*memory_, place);
        const auto buffer = fetch<Buffer>(*memory_, transfer.buffer);
        const auto again = fetch<Slot>(*memory_, address);
        if (buffer.type != types_->buffer || buffer.context[0] != context_ || buffer.size != transfer.bytes ||
            again.number != slot.number || again.transfers.empty() ||
            again.transfers.front.item != slot.transfers.front.item)
            return;
        message.tag = static_cast<int>(slot.number);
        message.bytes = transfer.bytes;
        message.awaited = (message.is_send ? buffer.sent : buffer.received).waits != 0;
        found.push_back(std::move(message));
    }

    Memory* memory_;
    const Types* types_;
    Address context_;
    Comm* comm_;
    std::size_t slots_ = 0;
};

}  // namespace

std::vector<PendingMessage> pending_messages(Memory& memory, const Types& types, Address context,
                                             Comm& comm) {
    const auto head = fetch<Context>(memory, context);
    if (head.type != types.context || std::cmp_not_equal(head.pairs.words(), head.size)) return {};
    if (head.pairs.words() > max_pairs) comm.is_partial = true;
    const auto pairs =
        fetch_array<Address>(memory, head.pairs.begin, std::min<std::size_t>(head.size, max_pairs));
    const auto first = std::ranges::find_if(pairs, is_pointer);
    if (first == pairs.end() || fetch<Address>(memory, *first) != types.pair) return {};
    const auto in_pair = find_maps(memory, *first, 2);
    const auto in_context = find_maps(memory, context, 1);
    if (!in_pair || !in_context) {
        comm.gaps.emplace_back("gloo's sends and receives have an unknown layout");
        return {};
    }

    Walk walk(memory, types, context, comm);
    walk.add(fetch<HashMap>(memory, context + *in_context), {.any_source = true});
    const auto maps = fetch_each<std::array<HashMap, 2>>(memory, pairs, *in_pair);
    for (int peer = 0; peer < std::ssize(maps); ++peer) {
        const auto& [sends, receives] = maps[peer];
        if (sends.size == 0 && receives.size == 0) continue;
        const auto before = std::ssize(walk.found);
        walk.add(receives, {.peer = peer});
        walk.add(sends, {.is_send = true, .peer = peer});
        // A node that was freed meanwhile may now belong to another peer.
        const auto again = fetch<std::array<HashMap, 2>>(memory, pairs[peer] + *in_pair);
        if (again[0].first != sends.first || again[1].first != receives.first) walk.found.resize(before);
    }
    return std::move(walk.found);
}

}  // namespace ranktop::comm::gloo
