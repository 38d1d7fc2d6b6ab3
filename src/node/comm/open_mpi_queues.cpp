#include "node/comm/open_mpi_queues.hpp"

#include <set>

namespace ranktop::comm::open_mpi {
namespace {

constexpr int max_communicator_slots = 1 << 16;
constexpr std::size_t max_peer_slots = 1 << 20;
constexpr std::size_t max_peers = 1 << 14;
constexpr std::size_t max_pool_items = 4096;
constexpr std::size_t max_item_size = 4096;
constexpr std::size_t items_per_read = 64;
constexpr std::size_t max_requests = 512;
constexpr std::size_t max_arrivals = 128;
constexpr std::size_t max_items_per_queue = 16;

bool is_open(const RequestHead& head) {
    return head.state == RequestHead::active && head.completion != RequestHead::completed &&
           (head.kind == RequestHead::send || head.kind == RequestHead::receive ||
            head.kind == RequestHead::probe || head.kind == RequestHead::matching_probe);
}

class Walk {
public:
    Walk(Memory& memory, const Layout& layout) : memory_(&memory), layout_(&layout) {}

    Messages run(const Exports& exports) && {
        const auto receives = fetch<Pool>(*memory_, exports.receives);
        receive_type_ = receives.item_type;
        read_communicators(fetch<PointerArray>(*memory_, exports.communicators));
        // A probe is in a queue but in no pool. Sends, and receives that have been matched, are only in
        // pools.
        read_pool(exports.receives, receives);
        read_pool(exports.sends, fetch<Pool>(*memory_, exports.sends));
        drop_what_has_changed();
        return std::move(found_);
    }

private:
    void read_communicators(const PointerArray& table) {
        auto addresses =
            fetch_array<Address>(*memory_, table.items, std::clamp(table.size, 0, max_communicator_slots));
        std::erase_if(addresses, [](Address address) { return !is_pointer(address); });
        const auto objects = fetch_each<Object>(*memory_, addresses);
        const auto ids = fetch_each<int>(*memory_, addresses, layout_->id);
        const auto groups = fetch_each<std::array<Address, 2>>(*memory_, addresses, layout_->groups);
        const auto places = fetch_each<Address>(*memory_, addresses, layout_->queues);
        const auto queues = fetch_each<Queues>(*memory_, places);
        for (std::size_t i = 0; i < addresses.size(); ++i) {
            if (objects[i].type != layout_->communicator_type ||
                queues[i].object.type != layout_->queues_type)
                continue;
            // While a communicator is being made, its slot holds its parent.
            if (!found_.communicators.try_emplace(addresses[i], ids[i], groups[i][0], groups[i][1]).second)
                continue;
            read_receives(places[i] + offsetof(Queues, wild_receives), queues[i].wild_receives);
            read_peers(addresses[i], queues[i]);
        }
        if (!found_.communicators.empty() && counted_all_) found_.traffic = traffic_;
    }

    void read_peers(Address communicator, const Queues& queues) {
        if (queues.peer_count > max_peer_slots - peer_slots_ || peers_ > max_peers) {
            counted_all_ = false;
            found_.is_partial = true;
            return;
        }
        peer_slots_ += queues.peer_count;
        auto addresses = fetch_array<Address>(*memory_, queues.peers, queues.peer_count);
        std::erase(addresses, 0);
        peers_ += addresses.size();
        const auto peers = fetch_each<Peer>(*memory_, addresses);
        for (std::size_t i = 0; i < peers.size(); ++i) {
            const auto& peer = peers[i];
            const auto list_type = queues.wild_receives.object.type;
            if (peer.receives.object.type != list_type || peer.unmatched.object.type != list_type) {
                counted_all_ = false;
                continue;
            }
            traffic_ += std::uint64_t{peer.sent} + peer.received;
            read_receives(addresses[i] + offsetof(Peer, receives), peer.receives);
            read_unmatched(addresses[i] + offsetof(Peer, unmatched), peer.unmatched, communicator);
        }
    }

    /// Only the newest, since a blocking probe posts last. The pool has all the others.
    void read_receives(Address address, const List& list) {
        if (list.sentinel.previous == address + offsetof(List, sentinel) || list.length == 0) return;
        const auto head = fetch<RequestHead>(*memory_, list.sentinel.previous);
        if (head.item.item.object.type == receive_type_ && is_open(head))
            add({list.sentinel.previous, head,
                 fetch<RequestTail>(*memory_, list.sentinel.previous + layout_->request_tail)});
    }

    void read_unmatched(Address address, const List& list, Address communicator) {
        const Address end = address + offsetof(List, sentinel);
        Address before = end;
        Address next = list.sentinel.next;
        for (std::size_t i = 0; next != end; ++i) {
            if (i == max_items_per_queue || found_.unmatched.size() == max_arrivals) {
                found_.is_partial = true;
                return;
            }
            const auto fragment = fetch<Fragment>(*memory_, next);
            const auto& header = fragment.header;
            if (fragment.item.item.previous != before || header.kind < MessageHeader::whole ||
                header.kind > MessageHeader::remote_get)
                return;
            found_.unmatched.push_back({next, communicator, header, size_of(next, fragment)});
            before = std::exchange(next, fragment.item.item.next);
        }
    }

    /// A fragment ends with 16 segments, 16 buffers and a word. The first segment holds the header and what
    /// has arrived.
    std::optional<std::uint64_t> size_of(Address address, const Fragment& fragment) {
        if (fragment.header.kind != MessageHeader::whole) return fragment.header.size;
        struct Segment {
            Address bytes;
            std::uint64_t size;
        };
        constexpr std::size_t from_end = 32 * sizeof(Segment) + sizeof(Address);
        constexpr std::size_t header_size = offsetof(MessageHeader, sequence) + sizeof(std::uint16_t);
        const auto segment = fetch<Segment>(
            *memory_, address + object_size(*memory_, fragment.item.item.object.type) - from_end);
        const auto copy = fetch<std::array<std::byte, header_size>>(*memory_, segment.bytes);
        if (segment.size < header_size || std::memcmp(copy.data(), &fragment.header, header_size) != 0)
            return std::nullopt;
        return segment.size - header_size;
    }

    /// Each chunk has the same number of items, but for the first.
    void read_pool(Address address, const Pool& pool) {
        if (pool.alignment == 0 || pool.alignment > max_item_size || pool.item_size > max_item_size ||
            pool.item_size < layout_->request_tail + sizeof(RequestTail))
            return;
        const auto aligned = [&](Address value) {
            return (value + pool.alignment - 1) / pool.alignment * pool.alignment;
        };
        const auto stride = aligned(pool.item_size);
        const Address end = address + offsetof(Pool, chunks) + offsetof(List, sentinel);
        std::uint64_t count = pool.item_count - (pool.chunks.length - 1) * pool.items_per_chunk;
        std::uint64_t left = max_pool_items;
        for (Address chunk = pool.chunks.sentinel.next;
             chunk != end && chunk != 0 && count > 0 && left > 0;) {
            count = std::min(count, left);
            for (std::uint64_t i = 0; i < count; i += items_per_read)
                read_items(aligned(chunk + sizeof(PoolItem)) + i * stride,
                           std::min<std::uint64_t>(items_per_read, count - i), stride, pool.item_type);
            left -= count;
            count = pool.items_per_chunk;
            chunk = fetch<ListItem>(*memory_, chunk).next;
        }
        if (pool.item_count > max_pool_items) found_.is_partial = true;
    }

    void read_items(Address first, std::size_t count, std::size_t stride, Address type) {
        const auto bytes = fetch_array<std::byte>(*memory_, first, count * stride);
        for (std::size_t offset = 0; offset < bytes.size(); offset += stride) {
            const auto head = field<RequestHead>(bytes, offset);
            if (head.item.item.object.type == type && is_open(head))
                add({first + offset, head, field<RequestTail>(bytes, offset + layout_->request_tail)});
        }
    }

    void add(const Request& request) {
        if (found_.requests.size() == max_requests)
            found_.is_partial = true;
        else if (seen_.insert(request.address).second)
            found_.requests.push_back(request);
    }

    void drop_what_has_changed() {
        std::vector<Address> addresses;
        addresses.reserve(found_.requests.size());
        for (const auto& request : found_.requests) addresses.push_back(request.address);
        const auto tails = fetch_each<RequestTail>(*memory_, addresses, layout_->request_tail);
        const auto heads = fetch_each<RequestHead>(*memory_, addresses);
        std::vector<Request> steady;
        for (std::size_t i = 0; i < addresses.size(); ++i) {
            const auto& request = found_.requests[i];
            if (is_open(heads[i]) && tails[i] == request.tail && heads[i].kind == request.head.kind &&
                heads[i].communicator == request.head.communicator &&
                heads[i].datatype == request.head.datatype)
                steady.push_back(request);
        }
        found_.requests = std::move(steady);
        std::erase_if(found_.unmatched, [&](const Arrival& arrival) {
            const auto now = fetch<Fragment>(*memory_, arrival.address).header;
            const auto& then = arrival.header;
            return std::tie(now.communicator, now.source, now.tag, now.sequence) !=
                   std::tie(then.communicator, then.source, then.tag, then.sequence);
        });
    }

    Memory* memory_;
    const Layout* layout_;
    Address receive_type_ = 0;
    Messages found_;
    std::set<Address> seen_;
    std::size_t peer_slots_ = 0;
    std::size_t peers_ = 0;
    std::uint64_t traffic_ = 0;
    bool counted_all_ = true;
};

}  // namespace

Messages read_messages(Memory& memory, const Exports& exports, const Layout& layout) {
    return Walk(memory, layout).run(exports);
}

}  // namespace ranktop::comm::open_mpi
