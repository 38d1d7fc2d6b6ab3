#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/rank_set.hpp"

namespace ranktop {

/// A line of the program that a verdict points at.
struct Place {
    int rank = 0;
    std::string function;
    std::string file;  ///< Empty when unknown.
    std::optional<int> line;
    std::string source;  ///< The line's text. Empty when unknown.

    bool operator==(const Place&) const = default;
};

/// Ranks that are in the same situation.
struct Finding {
    enum class Role { culprit, waiting, working, unknown };

    RankSet ranks;
    Role role = Role::unknown;
    std::string text;  ///< Reads after the ranks: `wait in all_reduce number 1041`.
    std::optional<Place> place;
    /// The findings whose ranks these wait for, by index. Its own index means that they wait for each other.
    std::vector<std::size_t> waits_for;

    bool operator==(const Finding&) const = default;
};

/// How a job is doing, and why. Its text holds names from the job, and is untrusted.
struct Verdict {
    enum class Kind { hung, busy, slow, healthy, unknown };

    Kind kind = Kind::unknown;
    bool certain = false;
    double observed_seconds = 0;
    std::string cause;  ///< A word for programs: `stdin`, `mismatch`. Empty when there is none.
    RankSet culprits;
    std::string summary;  ///< Without the verdict's own word.
    std::optional<Place> where;
    std::vector<Finding> findings;      ///< The culprits' first. With `waits_for` they are the wait graph.
    std::vector<std::string> evidence;  ///< What was seen, and what could not be.
    std::string next;                   ///< What to do. Empty if nothing.

    bool operator==(const Verdict&) const = default;
};

/// The words that JSON uses.
std::string_view to_string(Verdict::Kind kind);
std::string_view to_string(Finding::Role role);

}  // namespace ranktop
