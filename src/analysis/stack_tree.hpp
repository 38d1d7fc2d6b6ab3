#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "analysis/groups.hpp"

namespace ranktop {

/// A place where a group's stack leaves those of other ranks.
struct Parting {
    std::size_t depth = 0;  ///< How many frames come before it.
    RankSet others;         ///< The ranks that share those frames and then go another way.
};

/// The prefix tree of the groups' stacks. A run of frames in which no stack parts is one branch.
class StackTree {
public:
    /// It holds the frames from `begin` up to `end` of the stack of `group`. That is none at all for a root
    /// whose stacks share nothing, and for a stack that ends where others go on.
    struct Branch {
        std::size_t group = 0;  ///< The first of the groups that pass through it. A leaf has no other.
        std::size_t begin = 0;
        std::size_t end = 0;
        RankSet ranks;
        std::size_t parent = 0;
        std::vector<std::size_t> children;  ///< None or at least two, the one with most ranks first.
        Memo memo;
    };

    /// Holes are left out.
    explicit StackTree(std::span<const Group> groups);

    /// The root comes first. There is none if no group has a stack.
    [[nodiscard]] std::span<const Branch> branches() const { return branches_; }

    /// Outermost first. Of more than `most`, it gives the first ones and the last.
    [[nodiscard]] std::vector<Parting> partings(std::size_t group, std::size_t most) const;

private:
    void deal_ranks(std::span<const Group> groups);

    std::vector<Branch> branches_;
    std::vector<std::size_t> leaf_of_group_;
};

}  // namespace ranktop
