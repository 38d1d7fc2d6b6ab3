#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <vector>

#include "base/json_reader.hpp"
#include "store/schema.hpp"

namespace ranktop::store {

/// The reverse of ValueWriter. Unknown members are ignored, and absent ones keep their usual value. Whatever
/// is of the wrong kind gives false.
class ValueReader {
public:
    /// Starts on a line: takes in its entries for the tables.
    [[nodiscard]] bool begin_line(JsonValue line);

    template <typename Value>
    [[nodiscard]] bool read(JsonValue json, Value& value);

    /// Counts memory that the line makes us take. False once that is absurd, as numbers that stand for large
    /// entries can make it.
    [[nodiscard]] bool charge(std::size_t bytes) { return (charged_ += bytes) < most_bytes_; }

private:
    static constexpr std::size_t most_pieces = 50'000;

    template <typename Value>
    bool read_scalar(JsonValue json, Value& value);
    template <Record Value>
    bool read_record(JsonValue json, Value& record);
    template <typename Item>
    bool read_list(JsonValue json, std::vector<Item>& list);
    template <typename Entry>
    static bool look_up(const std::vector<Entry>& table, JsonValue number, Entry& entry);
    bool add_stack(JsonValue json);
    bool read_variables(JsonValue json, VariableList& variables);

    std::vector<FrameRef> frames_;
    std::vector<Stack> stacks_;
    std::vector<Variable> variables_;
    /// Runs of those by their numbers, so that ranks share them.
    std::map<std::vector<std::size_t>, VariableList::Piece> pieces_;
    std::size_t table_bytes_ = 0;
    std::size_t charged_ = 0;
    std::size_t most_bytes_ = 0;
};

template <typename Value>
bool ValueReader::read(JsonValue json, Value& value) {
    if (!json) {
        value = Value();
        return true;
    }
    if constexpr (is_a<Value, std::optional> || is_a<Value, Boxed>) {
        value = typename Value::value_type();
        return read(json, own(value));
    } else if constexpr (is_a<Value, std::shared_ptr>) {
        const auto made = std::make_shared<std::remove_const_t<typename Value::element_type>>();
        value = made;
        return charge(sizeof(*made)) && read(json, *made);
    } else if constexpr (is_a<Value, std::vector>) {
        return read_list(json, value);
    } else if constexpr (std::same_as<Value, Stack>) {
        return look_up(stacks_, json, value);
    } else if constexpr (std::same_as<Value, VariableList>) {
        return read_variables(json, value);
    } else if constexpr (std::same_as<Value, Variable>) {
        return look_up(variables_, json, value) &&
               charge(value.name.size() + value.type.size() + value.value.size());
    } else if constexpr (Record<Value>) {
        value = Value();
        return read_record(json, value);
    } else {
        return read_scalar(json, value);
    }
}

template <typename Value>
bool ValueReader::read_scalar(JsonValue json, Value& value) {
    const auto take = [&](const auto& found) {
        if (found) value = static_cast<Value>(*found);
        return found.has_value();
    };
    if constexpr (std::same_as<Value, std::string> || std::same_as<Value, SharedText>) {
        return take(json.string()) && charge(value.size());
    } else if constexpr (std::is_enum_v<Value>) {
        const auto& names = enumerator_names<Value>;
        const auto found = std::ranges::find(names, json.string().value_or(""));
        return found != names.end() && take(std::optional(found - names.begin()));
    } else if constexpr (std::same_as<Value, bool>) {
        return take(json.boolean());
    } else if constexpr (std::floating_point<Value>) {
        return take(json.number());
    } else if constexpr (std::signed_integral<Value>) {
        return std::in_range<Value>(json.integer().value_or(0)) && take(json.integer());
    } else {
        return std::in_range<Value>(json.natural().value_or(0)) && take(json.natural());
    }
}

template <Record Value>
bool ValueReader::read_record(JsonValue json, Value& record) {
    bool sound = json.kind() == JsonValue::Kind::object;
    for_each_member(
        [&](std::size_t index, auto& member) {
            const auto given = json[member_names<Value>[index]];
            if (given.kind() != JsonValue::Kind::absent) sound = sound && read(given, member);
        },
        record);
    return sound;
}

template <typename Item>
bool ValueReader::read_list(JsonValue json, std::vector<Item>& list) {
    const auto items = json.items();
    if (json.kind() != JsonValue::Kind::array || !charge(items.size() * sizeof(Item))) return false;
    list.resize(items.size());
    for (std::size_t i = 0; i < items.size(); ++i) {
        if (!read(items[i], list[i])) return false;
    }
    return true;
}

template <typename Entry>
bool ValueReader::look_up(const std::vector<Entry>& table, JsonValue number, Entry& entry) {
    const auto index = number.natural().value_or(table.size());
    if (index < table.size()) entry = table[index];
    return index < table.size();
}

}  // namespace ranktop::store
