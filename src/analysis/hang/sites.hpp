#pragma once

#include <optional>

#include "analysis/hang/loops.hpp"
#include "model/stack_memo.hpp"
#include "model/verdict.hpp"

namespace ranktop::hang {

/// What one stack says by itself.
struct Site {
    std::optional<PeerWait> wait;
    /// Equal for stacks that differ only in what changes without the program moving on.
    std::size_t place = 0;
    std::size_t python_place = 0;  ///< Of its Python frames alone.
    const Frame* frame = nullptr;  ///< The innermost of the user's own, or else the innermost that is steady.
    const SourceLine* source = nullptr;
    std::optional<Loop> loop;    ///< The innermost that is known.
    bool in_users_file = false;  ///< Whether `frame` is the user's own.
    bool has_native = false;
    bool in_own_code = false;  ///< Whether the user's own code is executing, rather than a library for it.
    bool awaits_gil = false;
    bool in_torchs_code = false;  ///< In its C++ or its autograd.

    [[nodiscard]] std::optional<Place> place_on(int rank) const;
};

/// Works out each distinct stack once. The sources must outlive it.
class Sites {
public:
    explicit Sites(const SourceLines* sources) : sources_(sources) {}

    const Site& of(const Stack& stack);
    [[nodiscard]] const SourceLine* source_of(const Frame& frame) const;

private:
    const SourceLines* sources_;
    StackMemo<Site> known_;
};

/// Whether a frame of the stack is a function whose name holds `function`, in a file whose path holds `file`.
bool runs(const Stack& stack, std::string_view file, std::string_view function = {});

}  // namespace ranktop::hang
