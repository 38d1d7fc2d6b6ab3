#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.hpp"

namespace ranktop {

/// A view of one value of a JsonDocument. Asking for what is not there gives an absent value, never a fault.
class JsonValue {
public:
    enum class Kind { absent, null, boolean, number, string, array, object };

    JsonValue() = default;

    [[nodiscard]] Kind kind() const;
    /// Whether it is there and not null.
    explicit operator bool() const { return kind() > Kind::null; }

    /// Takes time in proportion to the number of members.
    JsonValue operator[](std::string_view key) const;
    [[nodiscard]] JsonValue at(std::size_t index) const;
    [[nodiscard]] std::vector<JsonValue> items() const;
    [[nodiscard]] std::vector<std::pair<std::string_view, JsonValue>> members() const;

    [[nodiscard]] std::optional<bool> boolean() const;
    [[nodiscard]] std::optional<std::int64_t> integer() const;
    [[nodiscard]] std::optional<std::uint64_t> natural() const;
    [[nodiscard]] std::optional<double> number() const;
    /// Its bytes, which need not be valid UTF-8.
    [[nodiscard]] std::optional<std::string_view> string() const;

private:
    friend class JsonDocument;
    explicit JsonValue(const void* node) : node_(node) {}

    const void* node_ = nullptr;
};

class JsonDocument {
public:
    static constexpr int max_depth = 64;

    /// Skips a byte order mark. An error names the line and the column.
    static Result<JsonDocument> parse(std::string_view text);

    [[nodiscard]] JsonValue root() const { return JsonValue(tree_.get()); }

private:
    std::shared_ptr<const void> tree_;
};

}  // namespace ranktop
