#pragma once

#include <bit>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "wire/fields.hpp"

namespace ranktop::wire {

/// Writes values as variable-length integers. Each distinct string, frame and stack is spelt out once, as a
/// zero and its content, and from then on is its number.
class Writer {
public:
    template <typename Value>
    void put(const Value& value) {
        if constexpr (std::is_same_v<Value, double>) {
            put_number(std::bit_cast<std::uint64_t>(value));
        } else if constexpr (std::is_scalar_v<Value>) {
            put_number(static_cast<std::uint64_t>(value));
        } else {
            std::apply([this](const auto&... members) { (put(members), ...); }, fields(value, Listed{}));
        }
    }

    template <typename Value>
    void put(const std::optional<Value>& value) {
        put(value.has_value());
        if (value) put(*value);
    }

    template <typename Value>
    void put(const std::vector<Value>& values) {
        put(values.size());
        for (const auto& value : values) put(value);
    }

    template <typename Value>
    void put(const std::shared_ptr<const Value>& value) {
        put(value != nullptr);
        if (value) put(*value);
    }

    /// For bytes that will not come again, and so are not remembered.
    void put_bytes(std::string_view bytes);

    void put(const std::string& text);
    void put(const FrameRef& frame);
    void put(const Stack& stack);

    /// The bytes written since the last call.
    std::string take() { return std::exchange(bytes_, {}); }

    /// Roughly how many bytes each end holds to remember what was spelt out.
    [[nodiscard]] std::size_t remembered_bytes() const { return remembered_bytes_; }

private:
    void put_number(std::uint64_t number);

    /// Writes the value's number and returns true, or writes a zero and gives it the next number.
    template <typename Value>
    bool put_known(std::unordered_map<Value, std::size_t>& known, const Value& value);

    std::string bytes_;
    std::unordered_map<std::string, std::size_t> strings_;
    std::unordered_map<FrameRef, std::size_t> frames_;
    std::unordered_map<Stack, std::size_t> stacks_;
    std::size_t remembered_bytes_ = 0;
};

}  // namespace ranktop::wire
