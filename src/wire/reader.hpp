#pragma once

#include <bit>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wire/fields.hpp"

namespace ranktop::wire {

/// Reads what a Writer wrote. The bytes are untrusted: after the first fault all reads give empty values and
/// `finished` stays false.
class Reader {
public:
    /// Goes on to the next message. The bytes must outlive the reads.
    void start(std::string_view bytes);

    /// Whether the whole message was read without a fault.
    [[nodiscard]] bool finished() const { return !failed_ && bytes_.empty(); }

    /// Drops the strings, frames and stacks seen so far, as the writer has.
    void forget();

    template <typename Value>
    Value take() {
        Value value{};
        get(value);
        return value;
    }

    template <typename Value>
    void get(Value& value) {
        if constexpr (std::is_same_v<Value, double>) {
            value = std::bit_cast<double>(get_number());
        } else if constexpr (std::is_enum_v<Value>) {
            const auto number = get_number();
            if (require(number <= static_cast<std::uint64_t>(last_value(value, Listed{}))))
                value = static_cast<Value>(number);
        } else if constexpr (std::is_scalar_v<Value>) {
            value = static_cast<Value>(get_number());
        } else {
            std::apply([this](auto&... members) { (get(members), ...); }, fields(value, Listed{}));
        }
    }

    template <typename Value>
    void get(std::optional<Value>& value) {
        if (take<bool>()) get(value.emplace());
    }

    template <typename Value>
    void get(std::vector<Value>& values) {
        require(++depth_ <= max_depth);
        for (auto count = get_number(); count > 0 && spend(sizeof(Value)); --count)
            get(values.emplace_back());
        --depth_;
    }

    template <typename Value>
    void get(std::shared_ptr<const Value>& value) {
        if (take<bool>() && spend(sizeof(Value))) value = std::make_shared<const Value>(take<Value>());
    }

    void get(std::string& text);
    void get(Stack& stack);
    std::string take_bytes();

    /// Accounts for memory that the message makes us allocate. False once that, or anything else, is a fault.
    bool spend(std::size_t bytes);

private:
    static constexpr int max_depth = 8;

    bool require(bool condition);
    bool remember(std::size_t bytes);
    std::uint64_t get_number();
    std::optional<FrameRef> get_frame();

    std::string_view bytes_;
    bool failed_ = false;
    int depth_ = 0;
    std::size_t spent_bytes_ = 0;
    std::size_t remembered_bytes_ = 0;
    std::vector<std::string> strings_;
    std::vector<FrameRef> frames_;
    std::vector<Stack> stacks_;
};

}  // namespace ranktop::wire
