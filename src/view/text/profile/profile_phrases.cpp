#include "view/text/profile/profile_phrases.hpp"

#include <fmt/core.h>

#include "analysis/library_frames.hpp"
#include "analysis/profile/share_range.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "view/text/phrases.hpp"

namespace ranktop {
namespace {

/// `train.py:41`, `torch/nn/modules/module.py:1751`, `libmpi.so.40`. Empty for a heading.
std::string site_place(const Frame& frame) {
    if (frame.file.empty()) {
        const auto library = base_name(frame.library);
        return frame.function.starts_with(library) ? "" : printable(library);
    }
    const auto library = library_of(frame);
    const auto file = printable(library ? library->path : base_name(frame.file));
    return frame.line ? fmt::format("{}:{}", file, *frame.line) : file;
}

/// `wall time`, `CPU time` or `time holding the GIL`.
std::string_view mode_text(ProfileMode mode) {
    if (mode == ProfileMode::wall) return "wall time";
    return mode == ProfileMode::cpu ? "CPU time" : "time holding the GIL";
}

}  // namespace

std::string site_label(const Frame& frame) {
    // A native frame's qualified name is its whole signature.
    const bool qualified = frame.kind == FrameKind::python && !frame.qualified_name.empty();
    const auto name = printable(qualified ? frame.qualified_name : frame.function);
    const auto place = site_place(frame);
    return place.empty() ? name : fmt::format("{} ({})", name, place);
}

std::string share_text(double share) {
    return fmt::format("{:.1f}%", share * 100);
}

std::string profile_facts(const Profile& profile) {
    const auto tally = profile.tally();
    const auto missed = tally.late + tally.unread;
    auto facts = fmt::format("{}, {}, {:.1f} s {}, {}, {} missed", amount(profile.ranks.size(), "rank"),
                             mode_text(profile.plan.mode), to_seconds(profile.duration),
                             profile.recorded ? "of snapshots" : fmt::format("at {} Hz", profile.plan.rate),
                             amount(profile.samples(), "sample"), missed);
    if (missed > 0)
        facts += fmt::format(" ({})", share_text(std::min(share_of(missed, tally.taken + tally.late), 1.0)));
    return facts;
}

std::string profile_title(const Profile& profile) {
    constexpr int width = 100;
    const auto& job = profile.job;
    return printable(job.command.empty() ? "job " + job.id : command_label(job.command, width));
}

std::string rank_title(int number, const RankProfile& rank) {
    return fmt::format("rank {}{}{}", number, rank.host.empty() ? "" : " on ", printable(rank.host));
}

}  // namespace ranktop
