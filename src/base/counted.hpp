#pragma once

#include <ext/atomicity.h>

#include <concepts>
#include <optional>
#include <utility>

namespace ranktop {

/// An immutable value that its copies share, or nothing. It is one word, where a `shared_ptr` is two, and a
/// large job holds millions. Equality is by value.
template <typename Value>
class Counted {
public:
    Counted() = default;
    template <typename... Arguments>
    explicit Counted(std::in_place_t /*tag*/, Arguments&&... arguments)
        : node_(new Node{1, Value{std::forward<Arguments>(arguments)...}}) {}
    Counted(const Counted& other) : node_(other.node_) {
        // As in `shared_ptr`, this is atomic only once the program has a second thread.
        if (node_ != nullptr) __gnu_cxx::__atomic_add_dispatch(&node_->holders, 1);
    }
    Counted(Counted&& other) noexcept : node_(std::exchange(other.node_, nullptr)) {}
    Counted& operator=(Counted other) noexcept {
        std::swap(node_, other.node_);
        return *this;
    }
    ~Counted() {
        if (node_ != nullptr && __gnu_cxx::__exchange_and_add_dispatch(&node_->holders, -1) == 1)
            destroy(node_);
    }

    explicit operator bool() const { return node_ != nullptr; }
    const Value& operator*() const { return node_->value; }
    const Value* operator->() const { return &node_->value; }
    /// Equal for copies of one another.
    [[nodiscard]] const void* identity() const { return node_; }
    [[nodiscard]] int holders() const {
        return node_ == nullptr ? 0 : __atomic_load_n(&node_->holders, __ATOMIC_ACQUIRE);
    }

    /// The value, which must be there, after a copy if others hold it too.
    Value& edit() {
        if (holders() > 1) *this = Counted(std::in_place, **this);
        return node_->value;
    }

    /// A value to be written over: the present one if no other holds it, which saves allocating.
    Value& reuse() {
        if (holders() != 1) *this = Counted(std::in_place);
        return node_->value;
    }

    bool operator==(const Counted& other) const {
        return node_ == other.node_ || (*this && other && **this == *other);
    }

private:
    struct Node {
        _Atomic_word holders;
        Value value;
    };

    [[gnu::noinline]] static void destroy(Node* node) { delete node; }

    Node* node_ = nullptr;
};

/// Stands for an `optional` whose value is large, and mostly absent or the same as others.
template <typename Value>
class Boxed : public Counted<Value> {
public:
    using value_type = Value;

    // NOLINTBEGIN(*-explicit-constructor,*-explicit-conversions): it converts as an optional does.
    Boxed() = default;
    Boxed(std::nullopt_t /*none*/) {}
    Boxed(Value value) : Counted<Value>(std::in_place, std::move(value)) {}
    Boxed(std::optional<Value> value) : Boxed(value ? Boxed(std::move(*value)) : Boxed()) {}
    // NOLINTEND(*-explicit-constructor,*-explicit-conversions)

    [[nodiscard]] bool has_value() const { return static_cast<bool>(*this); }
    [[nodiscard]] std::optional<Value> unboxed() const {
        return *this ? std::optional(**this) : std::nullopt;
    }
    void reset() { *this = Boxed(); }

    bool operator==(const Boxed&) const = default;
};

}  // namespace ranktop
