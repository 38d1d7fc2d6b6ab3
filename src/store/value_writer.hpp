#pragma once

#include <cstddef>
#include <map>
#include <string_view>
#include <unordered_map>

#include "base/json_writer.hpp"
#include "store/schema.hpp"

namespace ranktop::store {

/// Writes the model's values as JSON. A frame, stack or variable goes into a table once, and is then a
/// number.
class ValueWriter {
public:
    template <typename Value>
    void write(JsonWriter& json, const Value& value);

    /// Adds the entries made since the last call to a line, as its members `frames`, `stacks` and
    /// `variables`.
    void flush_tables(JsonWriter& line);

    /// About how much memory the tables take in a reader.
    [[nodiscard]] std::size_t table_bytes() const { return table_bytes_; }

private:
    /// A stack's first frames, as a node of the tree of all stacks.
    struct Prefix {
        std::size_t node;
        std::size_t first_stack;  ///< The first that started so.
    };
    struct Hash {
        std::size_t operator()(const Variable& variable) const;
    };

    /// Leaves out the members that `base` has too, or without one those that are blank.
    template <Record Value>
    void write_members(JsonWriter& json, const Value& record, const Value* base = nullptr);
    std::size_t number_of(const FrameRef& frame);
    std::size_t number_of(const Stack& stack);
    std::size_t number_of(const Variable& variable);

    std::unordered_map<FrameRef, std::size_t> frames_;
    std::unordered_map<Stack, std::size_t> stacks_;
    std::unordered_map<std::uint64_t, Prefix> prefixes_;  ///< By the node before, and the frame.
    std::unordered_map<Variable, std::size_t, Hash> variables_;
    /// The newest entry for each name and frame.
    std::map<std::pair<std::string_view, int>, const decltype(variables_)::value_type*> namesakes_;
    JsonWriter new_frames_, new_stacks_, new_variables_;
    std::size_t table_bytes_ = 0;
};

/// Adds the member `name` with the array of what `items` holds, unless that is nothing, and empties `items`.
void flush_array(JsonWriter& line, std::string_view name, JsonWriter& items);

template <typename Value>
void ValueWriter::write(JsonWriter& json, const Value& value) {
    if constexpr (Nullable<Value>) {
        if (value) return write(json, *value);
        json.null();
    } else if constexpr (std::same_as<Value, Stack>) {
        value.empty() ? json.null() : json.value(number_of(value));
    } else if constexpr (std::same_as<Value, Variable>) {
        json.value(number_of(value));
    } else if constexpr (std::same_as<Value, std::string> || std::same_as<Value, SharedText>) {
        json.string(value);
    } else if constexpr (std::is_enum_v<Value>) {
        json.string(enumerator_names<Value>.at(static_cast<std::size_t>(value)));
    } else if constexpr (std::is_arithmetic_v<Value>) {
        json.value(value);
    } else if constexpr (Record<Value>) {
        write_members(json.open_object(), value);
        json.close_object();
    } else {
        json.open_array();
        for (const auto& item : value) write(json, item);
        json.close_array();
    }
}

template <Record Value>
void ValueWriter::write_members(JsonWriter& json, const Value& record, const Value* base) {
    static const Value blank{};
    for_each_member(
        [&]<typename Member>(std::size_t index, const Member& member, const Member& usual) {
            const auto name = member_names<Value>[index];
            if constexpr (!Record<Member>) {
                // Those who read the file by other means should not have to know these.
                const bool spelled_out = base == nullptr && (std::is_enum_v<Member> || name == "rank");
                if (member == usual && !spelled_out) return;
            }
            write(json.key(name), member);
        },
        record, base != nullptr ? *base : blank);
}

}  // namespace ranktop::store
