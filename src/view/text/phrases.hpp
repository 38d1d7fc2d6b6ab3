#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "analysis/groups.hpp"
#include "view/text/line.hpp"

namespace ranktop {

/// `4s`, `4m 12s`, `3h 05m`, `2d 7h`.
std::string duration_text(Duration duration);

/// `812 KiB`, `1.2 GiB`.
std::string bytes_text(std::uint64_t bytes);

/// `1 rank`, `10,000 ranks`.
std::string amount(std::size_t count, std::string_view noun);

/// `0-36,38-63`. If that is wider than `width`, ranges are left out before the last: `0,2,4,…,9998`.
std::string rank_label(const RankSet& ranks, int width, const Glyphs& glyphs);

/// The label after the word `rank` or `ranks`.
std::string ranks_text(const RankSet& ranks, int width, const Glyphs& glyphs = unicode_glyphs);

/// The command. If that is wider than `width`, the program's path loses its folders, and then all paths do.
std::string command_label(std::string_view command, int width);

/// A group's colour, and its mark in that colour with a space after it.
Ink ink_of(const Group& group);
Line mark_of(const Group& group, const Glyphs& glyphs);

/// The mark and the label.
Line group_title(const Group& group, int width, const Glyphs& glyphs);

/// The hosts of the members, compressed. Empty when none is known.
std::string hosts_text(const Group& group);

/// `sleeping`, or `60 running, 3 sleeping`. States that suggest trouble stand out.
Line states_line(std::span<const State> states);

/// `still 4m 12s`. Empty under a second, and for a hole.
Line still_line(const Group& group);

/// How long it has stood still, its states and its hosts.
Line group_facts(const Group& group, const Glyphs& glyphs);

/// `64 ranks · 2 stacks · 2 hosts · torchrun · job 4121`.
Line job_facts(const Snapshot& snapshot, std::span<const Group> groups, const Glyphs& glyphs);

/// A mark, the cause and the remedy.
Line problem_line(const Error& problem, const Glyphs& glyphs);

/// The text of a line of source, with a warning if its file has been edited.
Line source_line(const SourceLine& source, Ink ink = Ink::plain);

}  // namespace ranktop
