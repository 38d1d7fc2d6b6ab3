#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>

namespace ranktop {

/// Writes compact JSON in one pass, placing the commas. The caller keeps brackets balanced.
class JsonWriter {
public:
    JsonWriter& open_object() { return open('{'); }
    JsonWriter& close_object() { return close('}'); }
    JsonWriter& open_array() { return open('['); }
    JsonWriter& close_array() { return close(']'); }

    /// `name` is ours, and needs no escapes.
    JsonWriter& key(std::string_view name);

    /// Invalid UTF-8 becomes U+FFFD. Whatever could steer a terminal is escaped.
    JsonWriter& string(std::string_view text);

    /// Null for empty text, which is how the model says "unknown".
    JsonWriter& string_or_null(std::string_view text) { return text.empty() ? null() : string(text); }

    /// An array of them.
    JsonWriter& strings(const auto& texts) {
        open_array();
        for (const auto& text : texts) string(text);
        return close_array();
    }

    JsonWriter& null() { return raw("null"); }
    JsonWriter& value(bool truth) { return raw(truth ? "true" : "false"); }
    JsonWriter& value(std::integral auto number) { return raw(std::to_string(number)); }

    /// Null unless it is finite.
    JsonWriter& value(double number);

    /// Seconds, to the millisecond.
    JsonWriter& seconds(double seconds);

    template <typename T>
    JsonWriter& value(const std::optional<T>& maybe) {
        return maybe ? value(*maybe) : null();
    }

    /// A value that is JSON already.
    JsonWriter& raw(std::string_view json);

    /// What has been written since the last `clear`, which leaves the writer where it is in the document.
    [[nodiscard]] std::string_view text() const { return json_; }
    void clear() { json_.clear(); }

    [[nodiscard]] std::string take() && { return std::move(json_); }

private:
    JsonWriter& open(char bracket);
    JsonWriter& close(char bracket);

    std::string json_;
    bool after_value_ = false;
};

}  // namespace ranktop
