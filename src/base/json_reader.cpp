#include "base/json_reader.hpp"

// RapidJSON 1.1 adds to a null pointer to see that its stack is empty, at which Clang's sanitizer would stop.
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#endif
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>
#ifdef __clang__
#pragma clang attribute pop
#endif

#include <algorithm>
#include <bit>
#include <limits>
#include <memory_resource>
#include <span>

#include <fmt/core.h>

#include "base/text.hpp"

namespace ranktop {
namespace {

using Kind = JsonValue::Kind;

/// RapidJSON's own tree is not used, as its last release's does not compile with newer compilers.
struct Node {
    enum class Number : std::uint8_t { real, natural, negative };

    union {
        std::uint64_t bits = 0;
        const char* text;
        const Node* children;  ///< An object's are its keys and values in turn.
    };
    std::uint32_t size = 0;
    std::uint8_t kind = static_cast<std::uint8_t>(Kind::null);
    Number number = Number::real;
};

const Node& node_of(const void* node) {
    return *static_cast<const Node*>(node);
}

std::string_view text_of(const Node& node) {
    return {node.text, node.size};
}

std::span<const Node> children_of(const void* node) {
    return {node_of(node).children, node_of(node).size};
}

struct Tree {
    std::pmr::monotonic_buffer_resource memory;
    Node root;
};

// NOLINTBEGIN(readability-identifier-naming): RapidJSON calls these by name.
class TreeBuilder {
public:
    explicit TreeBuilder(std::pmr::memory_resource& memory) : memory_(memory) {}

    [[nodiscard]] Node root() const { return open_.front(); }
    [[nodiscard]] bool is_too_deep() const { return depth_ > JsonDocument::max_depth; }

    bool Null() { return add(Kind::null, {}); }
    bool Bool(bool truth) { return add(Kind::boolean, {.bits = truth ? 1U : 0U}); }
    bool Int(int number) { return Int64(number); }
    bool Uint(unsigned number) { return Uint64(number); }
    bool Int64(std::int64_t number) {
        const auto bits = static_cast<std::uint64_t>(number);
        return number >= 0 ? Uint64(bits)
                           : add(Kind::number, {.bits = bits, .number = Node::Number::negative});
    }
    bool Uint64(std::uint64_t number) {
        return add(Kind::number, {.bits = number, .number = Node::Number::natural});
    }
    bool Double(double number) { return add(Kind::number, {.bits = std::bit_cast<std::uint64_t>(number)}); }
    bool String(const char* text, unsigned size, bool /*copy*/) {
        return add(Kind::string, {.text = keep(std::span(text, size)), .size = size});
    }
    bool Key(const char* text, unsigned size, bool copy) { return String(text, size, copy); }
    /// RapidJSON's own exact conversion has undefined behaviour for some numbers.
    bool RawNumber(const char* text, unsigned size, bool /*copy*/) {
        const std::string_view digits(text, size);
        if (const auto natural = parse_number<std::uint64_t>(digits)) return Uint64(*natural);
        if (const auto negative = parse_number<std::int64_t>(digits)) return Int64(*negative);
        double real = 0;
        const bool fits = std::from_chars(digits.begin(), digits.end(), real).ec == std::errc{};
        const bool is_tiny = digits.find('-', 1) != std::string_view::npos;
        return (fits || is_tiny) && Double(real);
    }
    bool StartObject() { return StartArray(); }
    bool EndObject(unsigned members) { return close(Kind::object, 2 * members); }
    bool StartArray() { return ++depth_ <= JsonDocument::max_depth; }
    bool EndArray(unsigned items) { return close(Kind::array, items); }

private:
    template <typename Item>
    const Item* keep(std::span<const Item> items) {
        auto* copy =
            static_cast<Item*>(memory_.allocate(std::max<std::size_t>(items.size_bytes(), 1), alignof(Item)));
        std::ranges::copy(items, copy);
        return copy;
    }

    bool add(Kind kind, Node node) {
        node.kind = static_cast<std::uint8_t>(kind);
        open_.push_back(node);
        return true;
    }

    bool close(Kind kind, unsigned count) {
        --depth_;
        const auto* children = keep(std::span<const Node>(open_).last(count));
        open_.resize(open_.size() - count);
        return add(kind, {.children = children, .size = count});
    }

    std::pmr::memory_resource& memory_;
    std::vector<Node> open_;  ///< The values of the arrays and objects that have not ended.
    int depth_ = 0;
};
// NOLINTEND(readability-identifier-naming)

std::unexpected<Error> fault_at(std::string_view text, std::size_t offset, std::string_view fault) {
    const auto before = text.substr(0, offset);
    if (fault.ends_with('.')) fault.remove_suffix(1);
    return fail(fmt::format("line {}, column {}: {}", std::ranges::count(before, '\n') + 1,
                            before.size() - before.rfind('\n'), lower_case(fault)));
}

}  // namespace

Result<JsonDocument> JsonDocument::parse(std::string_view text) {
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    const auto tree = std::make_shared<Tree>();
    TreeBuilder builder(tree->memory);
    rapidjson::MemoryStream stream(text.data(), text.size());
    const auto parsed = rapidjson::Reader().Parse<rapidjson::kParseNumbersAsStringsFlag>(stream, builder);
    if (builder.is_too_deep())
        return fault_at(text, parsed.Offset() - 1, fmt::format("values are nested over {} deep", max_depth));
    if (parsed.Code() == rapidjson::kParseErrorTermination)
        return fault_at(text, parsed.Offset(), "a number is out of range");
    if (parsed.IsError()) return fault_at(text, parsed.Offset(), rapidjson::GetParseError_En(parsed.Code()));
    tree->root = builder.root();
    JsonDocument document;
    document.tree_ = std::shared_ptr<const void>(tree, &tree->root);
    return document;
}

Kind JsonValue::kind() const {
    return node_ == nullptr ? Kind::absent : static_cast<Kind>(node_of(node_).kind);
}

JsonValue JsonValue::operator[](std::string_view key) const {
    if (kind() != Kind::object) return {};
    const auto children = children_of(node_);
    for (std::size_t i = 0; i < children.size(); i += 2) {
        if (text_of(children[i]) == key) return JsonValue(&children[i + 1]);
    }
    return {};
}

JsonValue JsonValue::at(std::size_t index) const {
    if (kind() != Kind::array || index >= node_of(node_).size) return {};
    return JsonValue(&children_of(node_)[index]);
}

std::vector<JsonValue> JsonValue::items() const {
    std::vector<JsonValue> items;
    if (kind() != Kind::array) return items;
    items.reserve(node_of(node_).size);
    for (const auto& item : children_of(node_)) items.push_back(JsonValue(&item));
    return items;
}

std::vector<std::pair<std::string_view, JsonValue>> JsonValue::members() const {
    std::vector<std::pair<std::string_view, JsonValue>> members;
    if (kind() != Kind::object) return members;
    const auto children = children_of(node_);
    members.reserve(children.size() / 2);
    for (std::size_t i = 0; i < children.size(); i += 2)
        members.emplace_back(text_of(children[i]), JsonValue(&children[i + 1]));
    return members;
}

std::optional<bool> JsonValue::boolean() const {
    if (kind() != Kind::boolean) return std::nullopt;
    return node_of(node_).bits != 0;
}

std::optional<std::int64_t> JsonValue::integer() const {
    if (kind() != Kind::number || node_of(node_).number == Node::Number::real) return std::nullopt;
    if (natural() > std::uint64_t{std::numeric_limits<std::int64_t>::max()}) return std::nullopt;
    return static_cast<std::int64_t>(node_of(node_).bits);
}

std::optional<std::uint64_t> JsonValue::natural() const {
    if (kind() != Kind::number || node_of(node_).number != Node::Number::natural) return std::nullopt;
    return node_of(node_).bits;
}

std::optional<double> JsonValue::number() const {
    if (kind() != Kind::number) return std::nullopt;
    if (const auto whole = natural()) return static_cast<double>(*whole);
    if (const auto whole = integer()) return static_cast<double>(*whole);
    return std::bit_cast<double>(node_of(node_).bits);
}

std::optional<std::string_view> JsonValue::string() const {
    if (kind() != Kind::string) return std::nullopt;
    return text_of(node_of(node_));
}

}  // namespace ranktop
