#include "node/python/objects.hpp"

#include <algorithm>
#include <cctype>
#include <cstring>

#include "base/unicode.hpp"

namespace ranktop::python {
namespace {

constexpr std::size_t max_entries = 1 << 16;
constexpr std::size_t word = sizeof(Address);

// Bits of tp_flags.
constexpr std::uint64_t inline_values_flag = 1 << 2;
constexpr std::uint64_t managed_dict_flag = 1 << 4;
constexpr std::uint64_t str_flag = 1 << 28;

std::string to_utf8(std::string_view characters, std::size_t width) {
    std::string text;
    for (; !characters.empty(); characters.remove_prefix(width)) {
        char32_t character = 0;
        std::memcpy(&character, characters.data(), width);
        if (character >= 0xdc80 && character <= 0xdcff)
            text.push_back(static_cast<char>(character & 0xff));
        else
            append_utf8(text, character);
    }
    return text;
}

}  // namespace

bool is_identifier(std::string_view name) {
    const auto is_letter = [](unsigned char c) { return c == '_' || c >= 0x80 || std::isalpha(c) != 0; };
    return !name.empty() && is_letter(name.front()) &&
           std::ranges::all_of(name, [&](unsigned char c) { return is_letter(c) || std::isdigit(c) != 0; });
}

std::optional<std::string> Objects::copy(Address address, std::size_t size) const {
    auto bytes = memory_.bytes(address, size);
    for (std::size_t done = 0; bytes && evidence_ != nullptr && done < size; done += word) {
        target::Witness witness{.address = address + done,
                                .size = static_cast<std::uint8_t>(std::min(word, size - done))};
        std::memcpy(&witness.value, bytes->data() + done, witness.size);
        evidence_->push_back(witness);
    }
    return bytes;
}

bool Objects::is_alive(Address object) const {
    if (object % word != 0) return false;
    if (layout_.object_local_count != Layout::absent) {
        constexpr int flag_bits = 2;
        return memory_.get<std::uint32_t>(object + layout_.object_local_count) > 0U ||
               memory_.get<std::int64_t>(object + layout_.object_shared_count).value_or(0) >> flag_bits > 0;
    }
    // The allocator keeps a pointer where a freed object had its count. From 3.14 the top 16 bits are flags.
    constexpr std::uint64_t beyond_immortal = std::uint64_t{1} << 33;
    const std::uint64_t count = memory_.pointer(object) << 16 >> 16;
    return count != 0 && count < beyond_immortal;
}

bool Objects::has_type(Address object, std::string_view name) const {
    const Address type = memory_.pointer(object + layout_.object_type);
    return memory_.holds_text(memory_.pointer(type + layout_.type_name), name);
}

std::optional<std::string> Objects::text(Address string, std::size_t limit) const {
    const Address type = memory_.pointer(string + layout_.object_type);
    const auto state = memory_.get<std::uint32_t>(string + layout_.str_state);
    const auto length = get<std::size_t>(string + layout_.str_length);
    if ((memory_.pointer(type + layout_.type_flags) & str_flag) == 0 || !state || !length)
        return std::nullopt;

    const std::size_t width = (*state >> layout_.str_kind_bit) & 7;
    const bool compact = ((*state >> layout_.str_compact_bit) & 1) != 0;
    const bool ascii = ((*state >> layout_.str_ascii_bit) & 1) != 0;
    if (width != 1 && width != 2 && width != 4) return std::nullopt;
    Address data = string + (compact && ascii ? layout_.str_ascii_data : layout_.str_compact_data);
    if (!compact) data = memory_.pointer(data);
    auto characters = copy(data, std::min(*length, limit) * width);
    if (!characters || ascii) return characters;
    return to_utf8(*characters, width);
}

std::optional<std::string> Objects::bytes(Address object, std::size_t limit) const {
    const auto size = memory_.get<std::size_t>(object + layout_.bytes_size);
    if (!size || *size > limit) return std::nullopt;
    return memory_.bytes(object + layout_.bytes_data, *size);
}

std::optional<std::uint64_t> Objects::natural(Address integer) const {
    constexpr int digit_bits = 30;
    auto count = memory_.get<std::uint64_t>(integer + layout_.int_size);
    if (count && layout_.minor() >= 12) {
        constexpr std::uint64_t negative = 2;
        count = (*count & 3) == negative ? std::nullopt : std::optional(*count >> 3);
    }
    if (!count || *count > 3) return std::nullopt;
    std::uint64_t value = 0;
    for (auto i = *count; i-- > 0;) {
        const auto digit = memory_.get<std::uint32_t>(integer + layout_.int_digits + i * 4);
        if (!digit || value >> (64 - digit_bits) != 0) return std::nullopt;
        value = value << digit_bits | *digit;
    }
    return value;
}

std::vector<Objects::Item> Objects::items(Address dict) const {
    const auto all = entries(dict);
    std::vector<Item> found;
    for (std::size_t i = 0; i < all.count; ++i) {
        const Item item{pointer(all.key_slot(i)), pointer(all.value_slot(i))};
        if (item.key != 0 && item.value != 0) found.push_back(item);
    }
    return found;
}

Address Objects::lookup(Address dict, Key& key) const {
    return find(entries(dict), key);
}

std::vector<Address> Objects::members(Address set, std::size_t limit, std::size_t max_slots) const {
    constexpr std::int64_t deleted = -1;
    const Address table = pointer(set + layout_.set_table);
    const std::size_t last = std::min<std::size_t>(pointer(set + layout_.set_mask), max_slots - 1);
    std::vector<Address> found;
    for (std::size_t i = 0; i <= last && found.size() < limit; ++i) {
        const Address slot = table + i * 2 * word;  // A key and its hash.
        const auto key = memory_.get<Address>(slot);
        if (!key) break;
        if (*key != 0 && memory_.get<std::int64_t>(slot + word) != deleted) found.push_back(pointer(slot));
    }
    return found;
}

Address Objects::attribute(Address object, Key& name) const {
    return find(attributes(object), name);
}

Objects::Entries Objects::entries(Address keys, Address values) const {
    const auto count = memory_.get<std::size_t>(keys + layout_.keys_count);
    if (!count) return {};
    std::size_t index_bytes = 0;
    bool has_hashes = true;
    if (layout_.keys_kind == Layout::absent) {
        const std::size_t slots = memory_.pointer(keys + layout_.keys_size);
        index_bytes = slots * (slots <= 0xff ? 1 : slots <= 0xffff ? 2 : 4);
    } else {
        index_bytes =
            std::size_t{1} << (memory_.get<std::uint8_t>(keys + layout_.keys_size).value_or(0) & 63);
        has_hashes = memory_.get<std::uint8_t>(keys + layout_.keys_kind) == 0;
    }
    return {.first_key = keys + layout_.keys_indices + index_bytes + (has_hashes ? word : 0),
            .stride = (has_hashes ? 3 : 2) * word,
            .count = std::min(*count, max_entries),
            .values = values == 0 ? 0 : values + layout_.values_items};
}

Objects::Entries Objects::entries(Address dict) const {
    return entries(pointer(dict + layout_.dict_keys), pointer(dict + layout_.dict_values));
}

Address Objects::end_of(Address object, Address type) const {
    // The length of a negative int is negative.
    const std::uint64_t length = memory_.pointer(object + layout_.object_length);
    const std::uint64_t size = memory_.pointer(type + layout_.type_basic_size) +
                               std::min(length, -length) * memory_.pointer(type + layout_.type_item_size);
    return object + (size + word - 1) / word * word;
}

Objects::Entries Objects::attributes(Address object) const {
    const Address type = memory_.pointer(object + layout_.object_type);
    const std::uint64_t flags = memory_.pointer(type + layout_.type_flags);
    if (layout_.object_managed_dict == Layout::absent || (flags & managed_dict_flag) == 0) {
        const auto offset = memory_.get<std::int64_t>(type + layout_.type_dict_offset).value_or(0);
        if (offset == 0) return {};
        return entries(pointer((offset > 0 ? object : end_of(object, type)) + offset));
    }

    // Until something asks for its dict, an instance has only values.
    const Address slot = object + layout_.object_managed_dict;
    const Address dict = pointer(slot);
    if (dict != 0 && dict % 2 == 0) return entries(dict);
    Address values = 0;
    if (layout_.minor() == 11)
        values = pointer(slot - word);
    else if (layout_.minor() == 12)
        values = dict == 0 ? 0 : dict + 1;
    else if ((flags & inline_values_flag) != 0)
        values = object + memory_.pointer(type + layout_.type_basic_size);
    return values == 0 ? Entries{} : entries(memory_.pointer(type + layout_.type_shared_keys), values);
}

Address Objects::find(const Entries& entries, Key& key) const {
    const auto matches = [&](std::size_t index) {
        const Address string = memory_.pointer(entries.key_slot(index));
        return memory_.get<std::size_t>(string + layout_.str_length) == key.text.size() &&
               memory_.holds_text(string + layout_.str_ascii_data, key.text);
    };
    if (const std::size_t index = key.last_index; index < entries.count && matches(index))
        return pointer(entries.value_slot(index));
    for (std::size_t index = 0; index < entries.count; ++index) {
        if (!matches(index)) continue;
        key.last_index = index;
        return pointer(entries.value_slot(index));
    }
    return 0;
}

}  // namespace ranktop::python
