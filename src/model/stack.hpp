#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/counted.hpp"

namespace ranktop {

enum class FrameKind { python, native };

/// One call on a stack. Its text comes from the target and is untrusted.
struct Frame {
    FrameKind kind = FrameKind::python;
    std::string function;        ///< The plain name: `forward`.
    std::string qualified_name;  ///< `Net.forward`. Empty when unknown or the same as the plain name.
    std::string file;  ///< Absolute where that can be had; `<string>` and the like stay as they are.
    std::optional<int> line;
    std::string library;  ///< The program or library of a native frame. Its `file` is known only from DWARF.
    /// In that library, for a native frame that has no name. Its `function` is then `libfoo.so+0x1a2b`.
    std::optional<std::uint64_t> offset;

    bool operator==(const Frame&) const = default;
};

/// An immutable frame that is cheap to copy, hash and compare. Equality is by value.
class FrameRef {
public:
    explicit FrameRef(Frame frame);

    const Frame& operator*() const { return shared_->frame; }
    const Frame* operator->() const { return &shared_->frame; }
    [[nodiscard]] std::size_t hash() const { return shared_->hash; }
    bool operator==(const FrameRef& other) const {
        return shared_.identity() == other.shared_.identity() || (hash() == other.hash() && **this == *other);
    }

private:
    struct Shared {
        Frame frame;
        std::size_t hash;
    };
    Counted<Shared> shared_;
};

/// An immutable list of frames, outermost first, that is cheap to copy, hash and compare. Equality is by
/// value.
class Stack {
public:
    Stack() = default;
    explicit Stack(std::vector<FrameRef> frames);

    [[nodiscard]] std::span<const FrameRef> frames() const {
        return shared_ ? std::span(shared_->frames) : std::span<const FrameRef>();
    }
    [[nodiscard]] bool empty() const { return !shared_; }
    [[nodiscard]] std::size_t hash() const { return shared_ ? shared_->hash : 0; }
    /// Equal for copies of one another.
    [[nodiscard]] const void* identity() const { return shared_.identity(); }
    bool operator==(const Stack& other) const {
        return identity() == other.identity() || has_frames_of(other);
    }

private:
    [[nodiscard]] bool has_frames_of(const Stack& other) const;

    struct Shared {
        std::vector<FrameRef> frames;
        std::size_t hash;
    };
    Counted<Shared> shared_;
};

}  // namespace ranktop

template <>
struct std::hash<ranktop::FrameRef> {
    std::size_t operator()(const ranktop::FrameRef& frame) const noexcept { return frame.hash(); }
};

template <>
struct std::hash<ranktop::Stack> {
    std::size_t operator()(const ranktop::Stack& stack) const noexcept { return stack.hash(); }
};
