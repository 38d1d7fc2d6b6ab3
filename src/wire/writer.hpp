#pragma once

#include <bit>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "wire/fields.hpp"
#include "wire/restless.hpp"
#include "wire/shapes.hpp"
#include "wire/slots.hpp"

namespace ranktop::wire {

/// Writes values as variable-length integers. Each distinct string, frame, stack and run of variables is
/// spelt out once, and from then on is its number.
class Writer {
public:
    template <typename Value>
    void put(const Value& value) {
        if constexpr (std::is_same_v<Value, double>) {
            put_number(std::bit_cast<std::uint64_t>(value));
        } else if constexpr (std::is_scalar_v<Value>) {
            put_number(static_cast<std::uint64_t>(value));
        } else if constexpr (Nullable<Value>) {
            put(static_cast<bool>(value));
            if (value) put(*value);
        } else {
            std::apply([this](const auto&... members) { (this->put(members), ...); },
                       fields(value, Listed{}));
        }
    }

    template <typename Value>
    void put(const std::vector<Value>& values) {
        put(values.size());
        for (const auto& value : values) put(value);
    }

    /// Writes how `value` differs from what the reader holds as `before`.
    template <typename Value>
    void put_change(const Value& value, const Value& before) {
        if constexpr (std::is_same_v<Value, std::uint64_t>) {
            const auto step = value - before;
            put_number((step << 1) ^ (0 - (step >> 63)));
        } else if constexpr (Editable<Value>) {
            if (!before) return put(value);
            put(static_cast<bool>(value));
            if (value) put_change(*value, *before);
        } else if constexpr (is_a<Value, std::vector>) {
            put(value.size());
            for (std::size_t i = 0; i < value.size(); ++i)
                i < before.size() ? put_change(value[i], before[i]) : put(value[i]);
        } else if constexpr (Record<Value>) {
            std::uint64_t changed = 0;
            for_each_member([&](std::size_t index, const auto& now,
                                const auto& old) { changed |= std::uint64_t{now != old} << index; },
                            value, before);
            put_number(changed);
            for_each_member(
                [&](std::size_t index, const auto& now, const auto& old) {
                    if ((changed >> index & 1) != 0) put_change(now, old);
                },
                value, before);
        } else {
            put(value);
        }
    }

    /// The bytes of a value that holds no stack. They refer to nothing, so they are the same from every host.
    template <typename Value>
    static std::string spelt(const Value& value) {
        Writer writer;
        writer.spells_out_ = true;
        writer.put(value);
        return writer.take();
    }

    /// For bytes that will not come again, and so are not remembered.
    void put_bytes(std::string_view bytes);

    void put(const std::string& text);
    void put(const SharedText& text) { put(text.str()); }
    void put(const FrameRef& frame);
    void put(const Stack& stack);
    void put(const VariableList& variables);
    void put(const Boxed<Wait>& wait) { put_bytes(wait ? spelt(*wait) : ""); }

    /// Has the reader remember only as much as suits a host with so many ranks, since it reads thousands.
    void limit_to(std::size_t ranks);
    [[nodiscard]] RestlessVariables& restless() { return restless_; }

    /// The bytes written since the last call.
    std::string take() { return std::exchange(bytes_, {}); }

    /// Roughly how many bytes each end holds to remember what was spelt out.
    [[nodiscard]] std::size_t remembered_bytes() const {
        return string_bytes_ + frames_.bytes() + stacks_.bytes() + pieces_.bytes();
    }

private:
    void put_number(std::uint64_t number);

    /// Writes the value's slot. True if the reader has it there, and false if it must follow.
    template <typename Value>
    bool put_slot(Slots<Value>& slots, const Value& value, std::size_t size);

    std::string bytes_;
    bool spells_out_ = false;
    std::unordered_map<std::string, std::size_t> strings_;
    std::size_t string_bytes_ = 0;
    Slots<FrameRef> frames_;
    Slots<Stack> stacks_;
    Slots<std::string> pieces_;
    RestlessVariables restless_;
};

}  // namespace ranktop::wire
