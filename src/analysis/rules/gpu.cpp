#include "model/gpu.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "analysis/rules/deadlocks.hpp"
#include "base/breath.hpp"

namespace ranktop::hang {
namespace {

/// Those that the rank is known to use. A GPU that is lost no longer tells who uses it, so it counts for all
/// of its host.
std::vector<const Gpu*> gpus_of(const Rank& rank, const Snapshot& snapshot) {
    breathe();
    std::vector<const Gpu*> gpus;
    const auto host = snapshot.gpus.find(rank.host);
    if (host == snapshot.gpus.end() || !host->second) return gpus;
    const bool has_share = rank.usage && !rank.usage->gpus.empty();
    for (const auto& gpu : host->second->gpus) {
        const bool is_lost = std::ranges::count(gpu.faults, GpuFault::Kind::lost, &GpuFault::kind) != 0;
        if (has_share ? std::ranges::count(rank.usage->gpus, gpu.id, &GpuShare::gpu) != 0 : is_lost)
            gpus.push_back(&gpu);
    }
    return gpus;
}

bool has_faults(const Snapshot& snapshot) {
    return std::ranges::any_of(snapshot.gpus, [](const auto& host) {
        return host.second &&
               std::ranges::any_of(host.second->gpus, [](const Gpu& gpu) { return !gpu.faults.empty(); });
    });
}

bool stops_work(const GpuFault& fault) {
    using Kind = GpuFault::Kind;
    return fault.kind != Kind::thermal_slowdown && fault.kind != Kind::power_slowdown &&
           fault.kind != Kind::row_remap;
}

std::string fault_text(const Gpu& gpu, const Rank& rank, const GpuFault& fault) {
    return fmt::format("GPU {} of {} {}", gpu.label, rank.host, fault.text);
}

/// The first fault of the rank's GPUs that stops work, in words.
std::optional<std::string> stopping_fault(const Rank& rank, const Snapshot& snapshot) {
    for (const auto* gpu : gpus_of(rank, snapshot)) {
        const auto fault = std::ranges::find_if(gpu->faults, stops_work);
        if (fault != gpu->faults.end()) return fault_text(*gpu, rank, *fault);
    }
    return std::nullopt;
}

constexpr const char* drain_advice = "tell the site's administrators, and restart the job without that host";

}  // namespace

std::optional<Deadlock> gpu_fault_rule(const Knot& /*knot*/, const Situation& situation) {
    if (!has_faults(*situation.looks.back())) return std::nullopt;
    Deadlock deadlock{.cause = "gpu", .next = drain_advice};
    for (const auto& standing : situation.standings) {
        const auto fault = stopping_fault(*standing.rank, *situation.looks.back());
        if (!fault) continue;
        if (deadlock.culprits.empty()) deadlock.summary = *fault;
        deadlock.culprits.insert(standing.number());
    }
    if (deadlock.culprits.empty()) return std::nullopt;
    deadlock.summary += ", which holds up " + ranks_text(deadlock.culprits) + " and so the others";
    return deadlock;
}

void reconsider_device_waits(std::vector<Standing>& standings, const Snapshot& snapshot) {
    for (auto& standing : standings) {
        if (standing.stance != Stance::waiting || standing.wait->shape != PeerWait::Shape::device) continue;
        const auto& comm = standing.rank->comm;
        const auto is_open = [](const ProcessGroup& group) {
            return !group.open.empty() || group.finished < group.started;
        };
        const bool is_alone = snapshot.job.size == 1;
        if (!is_alone && (!comm || comm->groups.empty() || !comm->pending.empty() ||
                          std::ranges::any_of(comm->groups, is_open)))
            continue;
        const auto fault = stopping_fault(*standing.rank, snapshot);
        const auto gpus = gpus_of(*standing.rank, snapshot);
        const bool computes =
            !fault && std::ranges::any_of(gpus, [](const Gpu* gpu) { return gpu->percent > 5; });
        standing.stance = computes ? Stance::working : Stance::stuck;
        auto& cause = standing.cause;
        cause.name = fault ? "gpu" : "device";
        cause.grip = fault ? Grip::fixed : Grip::blocked;
        cause.text =
            fmt::format("waits for its GPU in {}, with no collective open", standing.wait->operation);
        if (computes || fault) cause.text += ": " + fault.value_or("the GPU is computing");
        if (!computes)
            cause.next =
                fault ? drain_advice : "look at the GPU with nvidia-smi on {host}, and for an Xid in 'dmesg'";
        standing.wait = nullptr;
    }
}

std::vector<std::string> gpu_notes(const Situation& situation) {
    constexpr std::size_t most_notes = 6;
    const Snapshot& snapshot = *situation.looks.back();
    std::map<std::string, RankSet> users;
    for (const auto& rank :
         std::span(snapshot.ranks).first(has_faults(snapshot) ? snapshot.ranks.size() : 0)) {
        for (const auto* gpu : gpus_of(rank, snapshot)) {
            for (const auto& fault : gpu->faults) users[fault_text(*gpu, rank, fault)].insert(rank.number);
        }
    }
    std::vector<std::string> notes;
    notes.reserve(users.size());
    for (const auto& [text, ranks] : users) notes.push_back(fmt::format("{} ({})", text, ranks_text(ranks)));
    for (const auto& [host, gpus] : snapshot.gpus) {
        if (gpus && gpus->problem && gpus->problem->code != ENODEV)
            notes.push_back(fmt::format("{}: {}", host, gpus->problem->cause));
    }
    notes.resize(std::min(notes.size(), most_notes));
    return notes;
}

}  // namespace ranktop::hang
