#include "node/python/bindings.hpp"

#include <algorithm>
#include <bit>

namespace ranktop::python {
namespace {

constexpr std::size_t word = sizeof(Address);
constexpr std::size_t max_name_size = 100;
constexpr std::size_t max_frame_slots = 1 << 20;
constexpr std::uint64_t tag_bits = 3;

// Bits of co_flags.
constexpr unsigned function_flag = 1;
constexpr unsigned star_arguments_flag = 4;
constexpr unsigned star_keywords_flag = 8;

// Bits of a slot's kind, from 3.11.
constexpr unsigned cell_or_free_kind = 0x40 | 0x80;

bool is_dunder(std::string_view name) {
    return name.starts_with("__") && name.ends_with("__");
}

/// The names of a frame's slots, in order. Up to 3.10 cells and free variables have tuples of their own.
class SlotNames {
public:
    struct Slot {
        Address name = 0;
        bool may_be_cell = false;
    };

    SlotNames(target::PageCache& memory, const Layout& layout, Address code)
        : memory_(memory), layout_(layout) {
        for (const int field : {layout.code_slot_names, layout.code_cell_names, layout.code_free_names}) {
            if (field == Layout::absent) continue;
            const Address tuple = memory.pointer(code + field);
            const std::size_t length = memory.pointer(tuple + layout.object_length);
            if (length > max_frame_slots) break;
            tuples_.push_back({tuple + layout.tuple_items, length});
            size_ += length;
        }
        if (layout.code_slot_kinds != Layout::absent)
            kinds_ = memory.pointer(code + layout.code_slot_kinds) + layout.bytes_data;
    }

    [[nodiscard]] std::size_t size() const { return size_; }

    Slot operator[](std::size_t index) const {
        bool may_be_cell = layout_.code_slot_kinds != Layout::absent &&
                           (memory_.get<std::uint8_t>(kinds_ + index).value_or(0) & cell_or_free_kind) != 0;
        for (const auto& [items, length] : tuples_) {
            if (index < length) return {memory_.pointer(items + index * word), may_be_cell};
            index -= length;
            may_be_cell = true;
        }
        return {};
    }

private:
    struct Tuple {
        Address items;
        std::size_t length;
    };

    target::PageCache& memory_;
    const Layout& layout_;
    std::vector<Tuple> tuples_;
    Address kinds_ = 0;
    std::size_t size_ = 0;
};

}  // namespace

std::optional<std::int64_t> tagged_integer(std::uint64_t reference) {
    if ((reference & tag_bits) != tag_bits) return std::nullopt;
    return static_cast<std::int64_t>(reference) >> 2;
}

Address referent(std::uint64_t reference) {
    return tagged_integer(reference) ? 0 : reference & ~tag_bits;
}

std::size_t BindingFinder::count_arguments(Address code) {
    const auto field = [&](int offset) { return memory_.get<unsigned>(code + offset).value_or(0); };
    const unsigned stars = field(layout_.code_flags) & (star_arguments_flag | star_keywords_flag);
    return std::size_t{field(layout_.code_arguments)} + field(layout_.code_keyword_arguments) +
           std::popcount(stars);
}

Bindings BindingFinder::in_frame(Address frame, Address code, std::size_t limit) {
    const Objects objects(memory_, layout_);
    const SlotNames names(memory_, layout_, code);
    const std::size_t count = std::min(names.size(), limit);
    const std::size_t arguments = count_arguments(code);
    Bindings bindings{.unread = names.size() - count};
    // Up to 3.10 an argument that is also a cell has two slots, and the first is empty.
    std::vector<Address> empty_arguments;
    for (std::size_t i = 0; i < count; ++i) {
        const auto [name, may_be_cell] = names[i];
        Binding binding{.slot = frame + layout_.frame_slots + i * word,
                        .is_argument = i < arguments || std::ranges::count(empty_arguments, name) != 0};
        auto reference = memory_.pointer(binding.slot);
        if (may_be_cell && objects.has_type(referent(reference), "cell")) {
            binding.path.push_back({binding.slot, reference});
            binding.slot = referent(reference) + layout_.cell_value;
            reference = memory_.pointer(binding.slot);
        }
        if (referent(reference) == 0 && !tagged_integer(reference)) {
            if (i < arguments && layout_.code_cell_names != Layout::absent) empty_arguments.push_back(name);
            continue;
        }
        binding.name = objects.text(name, max_name_size).value_or("");
        if (is_identifier(binding.name)) bindings.found.push_back(std::move(binding));
    }
    return bindings;
}

Bindings BindingFinder::in_dict(Address dict, std::size_t limit) {
    Evidence path;
    const auto entries = Objects(memory_, layout_, &path).entries(dict);
    auto bindings = in_entries(entries, path, limit);
    // The count of entries is capped, so the length may say more.
    if (const std::size_t length = memory_.pointer(dict + layout_.dict_length);
        bindings.unread != 0 && length > entries.count)
        bindings.unread = length - limit;
    return bindings;
}

Bindings BindingFinder::in_instance(Address instance, const Type& type, Evidence path, std::size_t limit) {
    const Objects objects(memory_, layout_, &path);
    const auto entries = objects.attributes(instance);
    auto bindings = in_entries(entries, path, limit);
    for (auto& [name, offset] : declared_slots(objects, type)) {
        if (is_identifier(name) && !is_dunder(name) && memory_.pointer(instance + offset) != 0)
            bindings.found.push_back({std::move(name), instance + offset, path});
    }
    return bindings;
}

Bindings BindingFinder::in_entries(const Objects::Entries& entries, const Evidence& path, std::size_t limit) {
    const Objects objects(memory_, layout_);
    const std::size_t count = std::min(entries.count, limit);
    Bindings bindings{.unread = entries.count - count};
    for (std::size_t i = 0; i < count; ++i) {
        if (memory_.pointer(entries.value_slot(i)) == 0) continue;
        const Address key = memory_.pointer(entries.key_slot(i));
        auto name = objects.text(key, max_name_size).value_or("");
        if (!is_identifier(name) || is_dunder(name)) continue;
        bindings.found.push_back({std::move(name), entries.value_slot(i), path});
        bindings.found.back().path.push_back({entries.key_slot(i), key});
    }
    return bindings;
}

Address BindingFinder::namespace_of(Address frame, Address code) {
    if ((memory_.get<unsigned>(code + layout_.code_flags).value_or(function_flag) & function_flag) != 0)
        return 0;
    const Address space = memory_.pointer(frame + layout_.frame_namespace);
    return space == memory_.pointer(frame + layout_.frame_globals) ? 0 : space;
}

}  // namespace ranktop::python
