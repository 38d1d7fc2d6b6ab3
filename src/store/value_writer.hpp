#pragma once

#include <cstddef>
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

    template <Record Value>
    void write_record(JsonWriter& json, const Value& record);
    std::size_t number_of(const FrameRef& frame);
    std::size_t number_of(const Stack& stack);
    std::size_t number_of(const Variable& variable);

    std::unordered_map<FrameRef, std::size_t> frames_;
    std::unordered_map<Stack, std::size_t> stacks_;
    std::unordered_map<std::uint64_t, Prefix> prefixes_;  ///< By the node before, and the frame.
    std::unordered_map<Variable, std::size_t, Hash> variables_;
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
    } else if constexpr (std::same_as<Value, std::string>) {
        json.string(value);
    } else if constexpr (std::is_enum_v<Value>) {
        json.string(enumerator_names<Value>.at(static_cast<std::size_t>(value)));
    } else if constexpr (std::is_arithmetic_v<Value>) {
        json.value(value);
    } else if constexpr (Record<Value>) {
        write_record(json, value);
    } else {
        json.open_array();
        for (const auto& item : value) write(json, item);
        json.close_array();
    }
}

template <Record Value>
void ValueWriter::write_record(JsonWriter& json, const Value& record) {
    static const Value blank{};
    json.open_object();
    for_each_member(
        [&]<typename Member>(std::size_t index, const Member& member, const Member& usual) {
            constexpr bool always = std::is_enum_v<Member> || Record<Member>;
            if constexpr (!always) {
                // A rank's number is there for those who read the file by other means.
                if (member == usual && member_names<Value>[index] != "rank") return;
            }
            write(json.key(member_names<Value>[index]), member);
        },
        record, blank);
    json.close_object();
}

}  // namespace ranktop::store
