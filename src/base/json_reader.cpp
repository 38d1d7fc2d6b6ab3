#include "base/json_reader.hpp"

#include <rapidjson/document.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"

namespace ranktop {
namespace {

const rapidjson::Value& node_of(const void* node) {
    return *static_cast<const rapidjson::Value*>(node);
}

std::string_view text_of(const rapidjson::Value& node) {
    return {node.GetString(), node.GetStringLength()};
}

/// Where the nesting first passes the limit.
std::optional<std::size_t> too_deep_at(std::string_view text) {
    int depth = 0;
    bool in_string = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char letter = text[i];
        if (letter == '"') in_string = !in_string;
        if (in_string) {
            i += letter == '\\' ? 1 : 0;
        } else if (letter == '[' || letter == '{') {
            if (++depth > JsonDocument::max_depth) return i;
        } else if (letter == ']' || letter == '}') {
            --depth;
        }
    }
    return std::nullopt;
}

std::unexpected<Error> fault_at(std::string_view text, std::size_t offset, std::string_view fault) {
    const auto before = text.substr(0, offset);
    if (fault.ends_with('.')) fault.remove_suffix(1);
    return fail(fmt::format("line {}, column {}: {}", std::ranges::count(before, '\n') + 1,
                            before.size() - before.rfind('\n'), lower_case(fault)));
}

}  // namespace

Result<JsonDocument> JsonDocument::parse(std::string_view text) {
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    if (const auto offset = too_deep_at(text))
        return fault_at(text, *offset, fmt::format("values are nested over {} deep", max_depth));
    const auto tree = std::make_shared<rapidjson::Document>();
    rapidjson::MemoryStream stream(text.data(), text.size());
    tree->ParseStream<rapidjson::kParseFullPrecisionFlag, rapidjson::UTF8<>>(stream);
    if (tree->HasParseError())
        return fault_at(text, tree->GetErrorOffset(), rapidjson::GetParseError_En(tree->GetParseError()));
    JsonDocument document;
    document.tree_ = std::static_pointer_cast<const rapidjson::Value>(tree);
    return document;
}

JsonValue::Kind JsonValue::kind() const {
    if (node_ == nullptr) return Kind::absent;
    switch (node_of(node_).GetType()) {
        case rapidjson::kNullType: return Kind::null;
        case rapidjson::kNumberType: return Kind::number;
        case rapidjson::kStringType: return Kind::string;
        case rapidjson::kArrayType: return Kind::array;
        case rapidjson::kObjectType: return Kind::object;
        default: return Kind::boolean;
    }
}

JsonValue JsonValue::operator[](std::string_view key) const {
    if (kind() != Kind::object) return {};
    for (const auto& member : node_of(node_).GetObject()) {
        if (text_of(member.name) == key) return JsonValue(&member.value);
    }
    return {};
}

JsonValue JsonValue::at(std::size_t index) const {
    if (kind() != Kind::array || index >= node_of(node_).Size()) return {};
    return JsonValue(node_of(node_).Begin() + index);
}

std::vector<JsonValue> JsonValue::items() const {
    std::vector<JsonValue> items;
    if (kind() != Kind::array) return items;
    items.reserve(node_of(node_).Size());
    for (const auto& item : node_of(node_).GetArray()) items.push_back(JsonValue(&item));
    return items;
}

std::vector<std::pair<std::string_view, JsonValue>> JsonValue::members() const {
    std::vector<std::pair<std::string_view, JsonValue>> members;
    if (kind() != Kind::object) return members;
    members.reserve(node_of(node_).MemberCount());
    for (const auto& member : node_of(node_).GetObject())
        members.emplace_back(text_of(member.name), JsonValue(&member.value));
    return members;
}

std::optional<bool> JsonValue::boolean() const {
    if (kind() != Kind::boolean) return std::nullopt;
    return node_of(node_).GetBool();
}

std::optional<std::int64_t> JsonValue::integer() const {
    if (node_ == nullptr || !node_of(node_).IsInt64()) return std::nullopt;
    return node_of(node_).GetInt64();
}

std::optional<std::uint64_t> JsonValue::natural() const {
    if (node_ == nullptr || !node_of(node_).IsUint64()) return std::nullopt;
    return node_of(node_).GetUint64();
}

std::optional<double> JsonValue::number() const {
    if (kind() != Kind::number) return std::nullopt;
    return node_of(node_).GetDouble();
}

std::optional<std::string_view> JsonValue::string() const {
    if (kind() != Kind::string) return std::nullopt;
    return text_of(node_of(node_));
}

}  // namespace ranktop
