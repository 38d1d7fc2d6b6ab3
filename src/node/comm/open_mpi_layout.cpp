#include "node/comm/open_mpi_layout.hpp"

#include <climits>

namespace ranktop::comm::open_mpi {
namespace {

constexpr std::size_t max_object_size = 2048;

/// MPI_COMM_WORLD, MPI_COMM_SELF and MPI_COMM_NULL come first in the table.
using Predefined = std::array<std::vector<std::byte>, 3>;

std::optional<std::size_t> find_id(const Predefined& communicators) {
    for (std::size_t offset = sizeof(Object); offset < communicators[0].size(); offset += sizeof(int)) {
        const auto id = [&](std::size_t index) { return field<int>(communicators[index], offset); };
        if (id(0) == 0 && id(1) == 1 && id(2) == 2) return offset;
    }
    return std::nullopt;
}

std::optional<std::size_t> find_groups(Memory& memory, std::span<const std::byte> world, Address group_type) {
    for (std::size_t offset = sizeof(Object); offset < world.size(); offset += sizeof(Address)) {
        const auto [local, remote] = field<std::array<Address, 2>>(world, offset);
        if (is_pointer(local) && local == remote && fetch<Object>(memory, local).type == group_type)
            return offset;
    }
    return std::nullopt;
}

std::optional<std::size_t> find_queues(Memory& memory, std::span<const std::byte> world, std::size_t groups) {
    const auto size = fetch<Group>(memory, field<Address>(world, groups)).size;
    for (std::size_t offset = groups; offset < world.size(); offset += sizeof(Address)) {
        const auto address = field<Address>(world, offset);
        if (!is_pointer(address)) continue;
        const auto queues = fetch<Queues>(memory, address);
        if (std::cmp_equal(queues.peer_count, size) &&
            object_size(memory, queues.object.type) == sizeof(Queues) &&
            object_size(memory, queues.wild_receives.object.type) == sizeof(List))
            return offset;
    }
    return std::nullopt;
}

}  // namespace

std::uint64_t object_size(Memory& memory, Address type) {
    return is_pointer(type) ? fetch<Class>(memory, type).object_size : 0;
}

std::optional<Layout> find_layout(Memory& memory, const Exports& exports) {
    const auto table = fetch<PointerArray>(memory, exports.communicators);
    const auto request_size = object_size(memory, exports.layer_request_type);
    if (object_size(memory, table.object.type) != sizeof(PointerArray) ||
        object_size(memory, exports.request_type) != offsetof(RequestHead, is_delivered) ||
        object_size(memory, fetch<Pool>(memory, exports.receives).chunks.object.type) != sizeof(List) ||
        request_size < sizeof(RequestHead) + sizeof(RequestTail) || request_size > max_object_size)
        return std::nullopt;

    const auto addresses = fetch<std::array<Address, 3>>(memory, table.items);
    const auto type = fetch<Object>(memory, addresses[0]).type;
    const auto size = object_size(memory, type);
    if (size > max_object_size) return std::nullopt;
    Predefined predefined;
    for (std::size_t i = 0; i < predefined.size(); ++i)
        predefined[i] = fetch_array<std::byte>(memory, addresses[i], size);

    const auto id = find_id(predefined);
    const auto groups = find_groups(memory, predefined[0], exports.group_type);
    const auto queues = groups ? find_queues(memory, predefined[0], *groups) : std::nullopt;
    if (!id || !groups || !queues) return std::nullopt;
    return Layout{.communicator_type = type,
                  .queues_type = fetch<Object>(memory, field<Address>(predefined[0], *queues)).type,
                  .id = *id,
                  .groups = *groups,
                  .queues = *queues,
                  .request_tail = request_size - sizeof(RequestTail)};
}

std::string_view collective_of(int tag, int major_version) {
    static constexpr auto blocking = std::to_array<std::string_view>(
        {"allgather", "allgatherv", "allreduce", "alltoall", "alltoallv", "alltoallw", "barrier", "bcast",
         "exscan", "gather", "gatherv", "reduce", "reduce_scatter", "reduce_scatter_block", "scan", "scatter",
         "scatterv"});
    constexpr int first_blocking = -10;
    constexpr int reduce_scatter_block = -23;  // Open MPI 4 put it in, and moved those after it.
    constexpr int last_nonblocking = -(INT_MAX / 2) + 1;
    constexpr int neighbor_tags = 1025;
    if (tag >= any_tag) return {};
    if (tag > first_blocking || tag < last_nonblocking - neighbor_tags) return "internal";
    if (tag < last_nonblocking) return "neighbor";
    const std::size_t index =
        first_blocking - tag + (major_version < 4 && tag <= reduce_scatter_block ? 1 : 0);
    return index < blocking.size() ? blocking[index] : "nonblocking";
}

}  // namespace ranktop::comm::open_mpi
