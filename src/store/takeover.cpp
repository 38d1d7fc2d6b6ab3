#include "store/takeover.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include <fmt/core.h>

#include "base/fd.hpp"
#include "base/host_name.hpp"
#include "store/catalog.hpp"
#include "store/decoder.hpp"
#include "store/start.hpp"

namespace ranktop::store {
namespace {

std::unexpected<Error> refuse(std::string cause, std::string remedy = "choose another name, or remove it") {
    return std::unexpected(Error{std::move(cause), std::move(remedy), EEXIST});
}

std::string_view allocation_of(const Job& job) {
    return std::string_view(job.slurm_job).substr(0, job.slurm_job.find('.'));
}

bool share_a_process(const Snapshot& left, const Snapshot& right) {
    std::set<std::pair<std::string_view, int>> known;
    for (const auto& rank : left.ranks) {
        if (rank.process->pid) known.emplace(rank.host, *rank.process->pid);
    }
    return std::ranges::any_of(right.ranks, [&](const Rank& rank) {
        return known.contains({rank.host, rank.process->pid.value_or(0)});
    });
}

/// An id made from a pid or a port can come again, so it is not enough.
bool is_same_job(const Snapshot& recorded, bool has_ended, const Snapshot& live) {
    if (recorded.job.id == live.job.id && !has_ended)
        return recorded.job.command == live.job.command || share_a_process(recorded, live);
    // The steps of a batch job follow one another in one file.
    return has_ended && !allocation_of(live.job).empty() &&
           allocation_of(live.job) == allocation_of(recorded.job);
}

bool has_open(std::int64_t pid, int descriptor) {
    struct stat ours{};
    const auto folder = fmt::format("/proc/{}/fd", pid);
    const auto numbers = list_numbered(folder);
    if (!numbers || ::fstat(descriptor, &ours) != 0) return false;
    return std::ranges::any_of(*numbers, [&](int number) {
        struct stat theirs{};
        return (pid != ::getpid() || number != descriptor) &&
               ::stat(fmt::format("{}/{}", folder, number).c_str(), &theirs) == 0 &&
               theirs.st_ino == ours.st_ino && theirs.st_dev == ours.st_dev;
    });
}

/// Goes by the last full snapshot that can be read.
Result<> check_owner(int descriptor, FrameReader& frames, const Catalog& catalog, const Snapshot& first) {
    for (const auto& segment : std::views::reverse(catalog.segments())) {
        const auto frame = frames.read(segment.offset);
        const auto document = JsonDocument::parse(frame ? frame->line : "");
        Decoder decoder;
        if (!document || !decoder.apply(document->root())) continue;
        const auto recorded = decoder.snapshot();
        if (!is_same_job(*recorded, catalog.ended(), first)) {
            return refuse(fmt::format("it is a recording of another job, {} ({}), and is left as it is",
                                      recorded->job.id, recorded->job.command));
        }
        const auto writer = document->root()["writer"];
        const auto pid = writer["pid"].integer().value_or(0);
        if (writer["host"].string() == this_host_name() && has_open(pid, descriptor))
            return refuse(fmt::format("process {} is recording to it", pid),
                          "stop that, or choose another name");
        return {};
    }
    if (catalog.segments().empty() && catalog.problems().empty()) return {};
    return refuse("it is a damaged recording, and is left as it is");
}

}  // namespace

Result<Takeover> plan_takeover(int descriptor, std::uint64_t size, const Snapshot& first) {
    FrameReader frames(descriptor);
    frames.set_size(size);
    const auto start = examine_start(frames);
    if (!start) return refuse(start.error().cause);
    if (start == Start::unwritten) return Takeover();
    if (start == Start::other)
        return refuse("it exists and is not a recording that ranktop can continue, so it is left as it is");

    Catalog catalog;
    catalog.update(frames);
    RANKTOP_TRY(check_owner(descriptor, frames, catalog, first));
    const auto& tail = catalog.tail();
    Takeover takeover{.bytes = tail && tail->fault == FrameReader::Fault::cut ? tail->offset : size,
                      .samples = catalog.moments().size()};
    for (const auto& segment : catalog.segments())
        takeover.segments.push_back({segment.offset, catalog.moments()[segment.first].time});
    return takeover;
}

}  // namespace ranktop::store
