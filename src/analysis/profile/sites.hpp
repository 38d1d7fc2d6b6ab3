#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "model/profile.hpp"

namespace ranktop {

using SiteId = std::uint32_t;
using SitePath = std::vector<SiteId>;  ///< Outermost first.

/// Whether the lines of a function are kept apart.
enum class Detail { lines, functions };

/// Numbers the places in a profile's stacks, giving one number to the frames that views show as one.
class Sites {
public:
    /// The profile must outlive this.
    Sites(const Profile& profile, Detail detail);

    [[nodiscard]] std::size_t size() const { return frames_.size(); }
    [[nodiscard]] const Frame& operator[](SiteId site) const { return *frames_[site]; }
    [[nodiscard]] std::span<const SiteId> path(StackId stack) const { return paths_[stack]; }

    /// With headings first, `[child process]` and `[thread NAME]`, where they apply.
    [[nodiscard]] SitePath path(const Strand& strand, StackId stack) const;

    /// A rank's samples, added to `sums` by path.
    void sum(const RankProfile& rank, std::map<SitePath, std::uint64_t>& sums) const;

private:
    SiteId number(Frame frame);

    std::vector<FrameRef> frames_;
    std::unordered_map<FrameRef, SiteId> numbers_;
    std::vector<SitePath> paths_;
    std::map<Strand, SitePath> headings_;
};

}  // namespace ranktop
