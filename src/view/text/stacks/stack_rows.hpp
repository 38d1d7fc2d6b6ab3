#pragma once

#include <cstddef>
#include <string>

#include "analysis/companions.hpp"
#include "view/text/stacks/rows.hpp"

namespace ranktop {

/// The variables of their shown stack, if the options ask for any.
std::span<const Spread> variables_to_show(const ThreadGroup& threads, const RowOptions& options);

/// What follows the shown stack of some threads: the frames that it leaves out, what the kernel knows, and
/// why the stack is partial.
void add_stack_end(RowWriter& writer, const ThreadGroup& threads);

/// What the kernel knows of them.
void add_waits(RowWriter& writer, const ThreadGroup& threads);

/// Their shown stack with its variables, and what follows it.
void add_stack(RowWriter& writer, const ThreadGroup& threads);

}  // namespace ranktop
