#include "node/comm/recorder_layout.hpp"

#include "base/text.hpp"
#include "node/python/torch_dtypes.hpp"

namespace ranktop::comm::recorder {
namespace {

constexpr std::size_t max_groups = 1024;
constexpr std::size_t max_listed_ranks = 1 << 18;
constexpr std::size_t max_shown_tensors = 4;
constexpr std::size_t max_dimensions = 64;

struct GroupNames {
    String description, name;
};

struct RankList {
    GroupNames names;
    Vector ranks;
};

template <std::size_t Room>
struct SmallVector {
    Address begin;
    std::uint32_t size, capacity;
    std::array<std::int64_t, Room> room;

    [[nodiscard]] bool is_sound_at(Address address) const {
        return size <= capacity &&
               (begin == address + offsetof(SmallVector, room) ? capacity == Room : is_pointer(begin));
    }
};

struct GroupRun {
    std::uint64_t id;
    GroupNames names;
    std::uint64_t collective_number, message_number, operation_number;
    String title;
    std::array<Address, 2> traceback;
    Address start_event, end_event;
    std::uint64_t created, timeout;
    std::uint8_t is_message;
};

struct OptionalTime {
    std::uint64_t time;
    std::uint8_t is_set;
};

struct ShapeRun {
    OptionalTime seen_complete;
    SmallVector<4> input_dimensions;
    Vector input_types;
    SmallVector<4> output_dimensions;
    Vector output_types;
    SmallVector<8> sizes;
};

bool is_group_run(Address address, const GroupRun& run) {
    const Address names = address + offsetof(GroupRun, names);
    return run.names.description.is_sound_at(names) && run.names.name.is_sound_at(names + sizeof(String)) &&
           run.title.is_sound_at(address + offsetof(GroupRun, title)) && run.title.size > 0 &&
           run.is_message <= 1;
}

bool is_shape_run(Address address, const ShapeRun& run) {
    return run.seen_complete.is_set <= 1 && run.input_types.is_sound() && run.output_types.is_sound() &&
           run.input_dimensions.is_sound_at(address + offsetof(ShapeRun, input_dimensions)) &&
           run.output_dimensions.is_sound_at(address + offsetof(ShapeRun, output_dimensions)) &&
           run.sizes.is_sound_at(address + offsetof(ShapeRun, sizes)) &&
           run.input_types.bytes() == run.input_dimensions.size &&
           run.output_types.bytes() == run.output_dimensions.size;
}

/// Whether an entry ends as we know it: with the sizes or a thread's name, and then the flag `retired`.
bool has_known_end(Address address, std::span<const std::byte> bytes, std::size_t end_of_sizes) {
    const std::size_t flag = bytes.size() - word;
    const std::size_t name = flag - sizeof(String);
    if (flag - end_of_sizes >= sizeof(GroupRun)) return false;
    return field<std::uint8_t>(bytes, flag) <= 1 &&
           (flag == end_of_sizes ||
            (name >= end_of_sizes && field<String>(bytes, name).is_sound_at(address + name)));
}

std::string describe_inputs(Memory& memory, const ShapeRun& run) {
    const auto count = std::min<std::size_t>(run.input_dimensions.size, max_shown_tensors);
    const auto dimensions = fetch_array<std::uint64_t>(memory, run.input_dimensions.begin, count);
    const auto types = fetch_array<std::uint8_t>(memory, run.input_types.begin, count);
    const auto sizes = fetch_array<std::int64_t>(
        memory, run.sizes.begin, std::min<std::size_t>(run.sizes.size, count * max_dimensions));
    std::vector<std::string> tensors;
    std::span rest(sizes);
    for (std::size_t i = 0; i < count; ++i) {
        if (dimensions[i] > rest.size()) return {};
        std::vector<std::string> shape;
        for (const auto size : rest.first(dimensions[i])) shape.push_back(std::to_string(size));
        rest = rest.subspan(dimensions[i]);
        const auto type = types[i] < python::torch_dtypes.size() ? std::string(python::torch_dtypes[types[i]])
                                                                 : "type" + std::to_string(types[i]);
        tensors.push_back(type + "[" + join(shape, ", ") + "]");
    }
    if (run.input_dimensions.size > count)
        tensors.push_back(std::to_string(run.input_dimensions.size - count) + " more");
    return join(tensors, ", ");
}

}  // namespace

std::optional<Address> find_rank_lists(Memory& memory, Address address, const RecorderBytes& bytes) {
    const auto ring = field<Ring>(bytes, 0);
    if (ring.enabled != (ring.capacity > 0 ? 1 : 0) || ring.captures_stacks > 1 || !ring.entries.is_sound() ||
        ring.next_slot > ring.capacity || ring.capacity > INT32_MAX)
        return std::nullopt;
    // The map of the groups' states comes just before it.
    for (std::size_t offset = sizeof(Ring); offset + 2 * sizeof(Map) <= bytes.size(); offset += word) {
        const std::size_t second = offset + sizeof(Map);
        if (field<Map>(bytes, offset).is_sound_at(memory, address + offset) &&
            field<Map>(bytes, second).is_sound_at(memory, address + second))
            return address + second;
    }
    return std::nullopt;
}

std::map<std::string, std::vector<int>> read_rank_lists(Memory& memory, const Map& map) {
    std::map<std::string, std::vector<int>> lists;
    std::size_t listed = 0;
    for (const Address item : map.items(memory, max_groups)) {
        const auto list = fetch<RankList>(memory, item);
        const Address name = item + offsetof(GroupNames, name);
        if (!list.names.name.is_sound_at(name) || list.names.name.size == 0) continue;
        auto& ranks = lists[list.names.name.read(memory, name)];
        if (!ranks.empty() || listed > max_listed_ranks) continue;
        ranks = read_ranks(memory, list.ranks);
        listed += ranks.size();
    }
    return lists;
}

std::optional<EntryLayout> EntryLayout::find(Address address, std::span<const std::byte> bytes) {
    for (std::size_t group = word; group + sizeof(GroupRun) < bytes.size(); group += word) {
        if (!is_group_run(address + group, field<GroupRun>(bytes, group))) continue;
        for (auto shapes = group + sizeof(GroupRun); shapes + sizeof(ShapeRun) < bytes.size();
             shapes += word) {
            if (is_shape_run(address + shapes, field<ShapeRun>(bytes, shapes)) &&
                has_known_end(address, bytes, shapes + sizeof(ShapeRun)))
                return EntryLayout{bytes.size(), group, shapes};
        }
    }
    return std::nullopt;
}

EntryState state_of(const EntryLayout& layout, std::span<const std::byte> entry) {
    const auto run = field<GroupRun>(entry, layout.group);
    return {.id = field<std::uint64_t>(entry, 0),
            .group = run.id,
            .number = run.collective_number,
            .is_message = run.is_message != 0,
            .has_event = run.end_event != 0,
            .is_retired = field<std::uint8_t>(entry, layout.size - word) != 0,
            .is_seen_complete = field<OptionalTime>(entry, layout.shapes).is_set != 0};
}

std::optional<EntryText> read_text(Memory& memory, const EntryLayout& layout, Address address,
                                   std::uint64_t id) {
    const auto bytes = fetch_array<std::byte>(memory, address, layout.size);
    const auto run = field<GroupRun>(bytes, layout.group);
    const auto shapes = field<ShapeRun>(bytes, layout.shapes);
    const Address start = address + layout.group;
    if (!is_group_run(start, run) || !is_shape_run(address + layout.shapes, shapes)) return std::nullopt;
    const Address names = start + offsetof(GroupRun, names);
    EntryText text{.group_name = run.names.name.read(memory, names + sizeof(String)),
                   .group_description = run.names.description.read(memory, names),
                   .title = run.title.read(memory, start + offsetof(GroupRun, title)),
                   .sizes = describe_inputs(memory, shapes)};
    // The id is the first thing that a newer entry overwrites.
    if (fetch<std::uint64_t>(memory, address) != id) return std::nullopt;
    return text;
}

}  // namespace ranktop::comm::recorder
