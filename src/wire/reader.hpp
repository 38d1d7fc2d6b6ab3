#pragma once

#include <bit>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wire/fields.hpp"
#include "wire/host_table.hpp"
#include "wire/pool.hpp"
#include "wire/shapes.hpp"

namespace ranktop::wire {

/// Reads what a Writer wrote. The bytes are untrusted: after the first fault all reads give empty values and
/// `finished` stays false. What it makes is shared with the other readers of its thread.
class Reader {
public:
    /// Goes on to the next message. The bytes must outlive the reads.
    void start(std::string_view bytes);

    /// Whether the whole message was read without a fault.
    [[nodiscard]] bool finished() const { return !failed_ && bytes_.empty(); }

    /// Drops all that it remembers, as the writer has.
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
            std::apply([this](auto&... members) { (this->get(members), ...); }, fields(value, Listed{}));
        }
    }

    template <typename Value>
    void get(std::optional<Value>& value) {
        value.reset();
        if (take<bool>()) get(value.emplace());
    }

    template <typename Value>
    void get(Boxed<Value>& value) {
        value = take<bool>() && spend(sizeof(Value)) ? Boxed(take<Value>()) : Boxed<Value>();
    }

    template <typename Value>
    void get(std::shared_ptr<const Value>& value) {
        value = take<bool>() && spend(sizeof(Value)) ? std::make_shared<Value>(take<Value>()) : nullptr;
    }

    template <typename Value>
    void get(std::vector<Value>& values) {
        values.clear();
        get_change(values);
    }

    /// Makes `value` what the writer's became.
    template <typename Value>
    void get_change(Value& value) {
        if constexpr (std::is_same_v<Value, std::uint64_t>) {
            const auto step = get_number();
            value += (step >> 1) ^ (0 - (step & 1));
        } else if constexpr (Editable<Value>) {
            if (!value) return get(value);
            if (take<bool>()) return get_change(own(value));
            value.reset();
        } else if constexpr (Record<Value>) {
            const auto changed = get_number();
            for_each_member(
                [&](std::size_t index, auto& member) {
                    if ((changed >> index & 1) != 0) get_change(member);
                },
                value);
        } else {
            get(value);
        }
    }

    template <typename Value>
    void get_change(std::vector<Value>& values) {
        require(++depth_ <= max_depth);
        const auto count = get_count();
        if (count < values.size()) values.resize(count);
        for (auto& value : values) get_change(value);
        if (spend((count - values.size()) * sizeof(Value))) values.reserve(count);
        while (values.size() < count && !failed_) get(values.emplace_back());
        --depth_;
    }

    /// Reads bytes that `Writer::spelt` gave for what `handle` points to, unless the pool has them. None
    /// stand for no value.
    template <typename Handle>
    void get_spelt(Handle& handle, Pool<Spelt<Handle>>& pool) {
        const auto bytes = take_view();
        if (bytes.empty()) {
            handle = {};
        } else if (bytes.size() > max_pooled_bytes || stays_own(holders_of(handle))) {
            read_spelt(bytes, reuse(handle));
        } else {
            const auto decode = [&] {
                Handle made;
                read_spelt(bytes, reuse(made));
                return failed_ ? Spelt<Handle>() : Spelt<Handle>{std::string(bytes), std::move(made)};
            };
            const auto is_it = [&](const Spelt<Handle>& known) { return known.bytes == bytes; };
            handle = pool.intern(std::hash<std::string_view>()(bytes), is_it, decode).value;
        }
        if (failed_) handle = {};
    }

    template <typename Value>
    void read_spelt(std::string_view bytes, Value& value) {
        const auto rest = std::exchange(bytes_, bytes);
        const bool was_spelt_out = std::exchange(is_spelt_out_, true);
        get(value);
        require(bytes_.empty());
        is_spelt_out_ = was_spelt_out;
        bytes_ = failed_ ? std::string_view() : rest;
    }

    void get(std::string& text);
    void get(SharedText& text);
    void get(Stack& stack);
    void get(VariableList& variables);
    void get(Boxed<Wait>& wait);
    std::string take_bytes() { return std::string(take_view()); }
    /// It points into the message.
    std::string_view take_view();

    /// Accounts for memory that the message makes us allocate. False once that, or anything else, is a fault.
    bool spend(std::size_t bytes);

    [[nodiscard]] Pools& pools();

private:
    static constexpr int max_depth = 8;
    static constexpr std::size_t max_pooled_bytes = 4096;

    bool require(bool condition) {
        if (!condition) {
            failed_ = true;
            bytes_ = {};
        }
        return !failed_;
    }

    std::uint64_t get_number() {
        if (bytes_.empty() || static_cast<unsigned char>(bytes_.front()) >= 0x80) return get_long_number();
        const auto number = static_cast<unsigned char>(bytes_.front());
        bytes_.remove_prefix(1);
        return number;
    }

    std::uint64_t get_long_number();
    /// Of things that take a byte each at least.
    std::size_t get_count();
    /// What a rank shared with no other, such as its loss, it will not share next time either, and is written
    /// over. Now and then the pool is asked all the same.
    bool stays_own(long holders) { return holders == 1 && ++reuses_ % 17 != 0; }
    /// Reads a slot of the table, and its new value if one follows. False after a fault.
    bool get_slot(auto& table, std::size_t& slot, const auto& read);
    const SharedText& get_text();
    NumberedFrame read_frame();
    Stack read_stack();
    void read_piece(VariableList::Piece& piece, Pool<Spelt<VariableList::Piece>>& pool);
    void get_steady_piece(VariableList::Piece& piece);
    VariableList get_shared_variables(std::size_t count);

    std::string_view bytes_;
    bool failed_ = false;
    bool is_spelt_out_ = false;
    int depth_ = 0;
    unsigned reuses_ = 0;
    std::size_t spent_bytes_ = 0;
    std::size_t remembered_bytes_ = 0;
    HostTable<SharedText> strings_;
    HostFrames frames_;
    HostTable<Stack> stacks_;
    HostTable<VariableList::Piece> pieces_;
    std::shared_ptr<Pools> pools_;
};

}  // namespace ranktop::wire
