#pragma once

#include <span>

#include "analysis/companions.hpp"
#include "analysis/stack_tree.hpp"
#include "view/text/stacks/rows.hpp"

namespace ranktop {

/// All that stands under a group's title: its stack with a mark at each parting, and its notes.
void add_group_rows(RowWriter& writer, const Group& group, std::span<const Parting> partings);

/// The name of the thread whose stack is shown, if threads are asked for or it is not the main one.
void add_leading_thread(RowWriter& writer, const ThreadGroup& leading);

/// What follows a group's stack: why it is absent or partial and what the kernel knows, then details,
/// threads, tasks and children as asked.
void add_group_notes(RowWriter& writer, const Group& group, const ThreadGroup& leading);

}  // namespace ranktop
