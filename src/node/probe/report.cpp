#include "node/probe/report.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <deque>
#include <memory>

#include "base/errand.hpp"
#include "node/probe/interpreter.hpp"
#include "node/probe/probes.hpp"

namespace ranktop::probe {
namespace {

using namespace std::chrono_literals;

/// A probe on a thread of its own, as a dead mount or a hung driver must cost only its own keys.
class Running {
public:
    /// `probe` must own all that it uses.
    Running(std::string_view name, std::function<Outcome(Fact&)> probe)
        : name_(name),
          errand_([state = state_, run = std::move(probe)] { state->outcome = run(state->facts); }) {}

    [[nodiscard]] std::string_view name() const { return name_; }

    /// Adds what it has found to `facts`.
    Outcome finish(Deadline deadline, Fact& facts) {
        if (errand_.was_refused()) return fail("no thread could be started", "check the limit on processes");
        if (!errand_.wait(deadline)) {
            return std::unexpected(Error{
                "no answer in time", "a driver or a file system may be stuck; raise --timeout", ETIMEDOUT});
        }
        facts.merge(std::move(state_->facts));
        return state_->outcome;
    }

private:
    struct State {
        Fact facts;
        Outcome outcome;
    };

    std::string_view name_;
    std::shared_ptr<State> state_ = std::make_shared<State>();
    Errand errand_;
};

/// Every key has its place, whichever probes answer.
Fact empty_report() {
    utsname system{};
    ::uname(&system);
    auto report = Fact::record({{"hostname", std::string(system.nodename)}});
    for (const auto* key : {"error",
                            "python_version",
                            "cpu",
                            "gpu",
                            "comm_device",
                            "pytorch",
                            "packages",
                            "envs",
                            "python",
                            "package_origins",
                            "nccl",
                            "mpi",
                            "modules",
                            "libc",
                            "memory_bytes",
                            "numa",
                            "usable_cpus",
                            "cgroup",
                            "limits",
                            "shm",
                            "container",
                            "ptrace_scope",
                            "clock",
                            "network",
                            "rdma",
                            "kernel_modules",
                            "fabric_manager_version",
                            "probes"}) {
        report.add(key, {});
    }
    for (const auto* key :
         {"built_against", "installed", "loaded", "loaded_path", "system", "system_path", "packages"})
        report.at("nccl").set(key, {});
    return report;
}

/// Of several probes with one name, the worst failure counts, and else any that found something.
void note_outcome(Fact& report, std::string_view name, const Outcome& outcome) {
    constexpr std::array<std::string_view, 4> words{"absent", "ok", "failed", "timed_out"};
    const auto level =
        outcome ? (*outcome == Presence::present ? 1 : 0) : (outcome.error().code == ETIMEDOUT ? 3 : 2);
    const auto& before = report["probes"][name];
    if (before && std::ranges::find(words, before["status"].text) - words.begin() >= level) return;
    report.at("probes").set(
        name, Fact::record({{"status", words.at(level)},
                            {"error", outcome ? Fact() : Fact(outcome.error().cause)},
                            {"remedy", outcome ? Fact() : Fact::text_or_null(outcome.error().remedy)}}));
}

void complete_gpus(Fact& gpu) {
    auto details = gpu.has(nvml_details) ? gpu[nvml_details] : Fact::list();
    for (const auto& device : gpu["details"].members) {
        if (!gpu.has(nvml_details) || device["vendor"].text != "NVIDIA") details.add(device);
    }
    auto names = Fact::list();
    for (const auto& device : details.members)
        names.add(device["name"] ? device["name"].text : "unknown GPU");
    gpu.set("details", std::move(details));
    auto whole = Fact::record({{"driver_version", {}},
                               {"cuda_version", {}},
                               {"devices", names},
                               {"gpu_topo", {}},
                               {"rocm_version", {}}});
    gpu.remove(nvml_details);
    whole.name = gpu.name;
    whole.merge(std::move(gpu));
    gpu = std::move(whole);
}

Outcome probe_rank(const Viewpoint& viewpoint, Fact& facts) {
    add_interpreter(interpreter_of_rank(viewpoint).value_or(Interpreter{}), facts);
    facts.set("program", viewpoint.program);
    RANKTOP_TRY(probe_process(viewpoint, facts));
    facts.set("envs_as_of", viewpoint.environment_is_present ? "now" : "start");
    add_loaded_nccl(viewpoint, facts);
    auto libraries = Fact::record();
    for (const auto& [name, path] : viewpoint.libraries) libraries.add(name, path);
    facts.set("libraries", std::move(libraries));
    return Presence::present;
}

void note_rank_failure(Fact& rank, const Error& error) {
    rank.set("error", error.cause);
    rank.set("remedy", Fact::text_or_null(error.remedy));
}

using SharedViewpoint = std::shared_ptr<const Viewpoint>;

/// Null for a rank that cannot be read, whose entry then says why.
std::vector<SharedViewpoint> look_into_ranks(const std::vector<RankToProbe>& ranks, Deadline deadline,
                                             Fact& entries) {
    std::vector<SharedViewpoint> viewpoints;
    std::deque<Running> reads;
    for (const auto& rank : ranks) {
        const auto viewpoint = std::make_shared<Viewpoint>();
        viewpoints.push_back(viewpoint);
        entries.add(Fact::record({{"rank", {}}, {"pid", rank.id.pid}, {"error", {}}}));
        reads.emplace_back("", [viewpoint, rank](Fact&) -> Outcome {
            RANKTOP_LET(read, viewpoint_of_rank(rank.id, rank.python_version));
            *viewpoint = std::move(read);
            return Presence::present;
        });
    }
    for (std::size_t i = 0; i < ranks.size(); ++i) {
        const auto outcome = reads[i].finish(deadline, entries.members[i]);
        if (outcome) continue;
        note_rank_failure(entries.members[i], outcome.error());
        viewpoints[i] = nullptr;
    }
    return viewpoints;
}

std::deque<Running> start_host_probes(const SharedViewpoint& own, const SharedViewpoint& viewpoint,
                                      const Wishes& wishes, Deadline deadline) {
    std::deque<Running> probes;
    const auto start = [&](std::string_view name, Outcome (*probe)(const Viewpoint&, Fact&)) {
        probes.emplace_back(name, [viewpoint, probe](Fact& facts) { return probe(*viewpoint, facts); });
    };
    const auto start_python = [&](std::string_view name, decltype(probe_python)* probe) {
        probes.emplace_back(name, [viewpoint, probe, chosen = wishes.python, deadline](Fact& facts) {
            return probe(*viewpoint, chosen, deadline, facts);
        });
    };
    // Our own variables and interpreter would pass for those of the ranks.
    if (viewpoint->is_rank || wishes.ranks.empty()) {
        start_python("python", probe_python);
        if (wishes.import_torch) start_python("torch_import", probe_by_importing_torch);
        start("process", probe_process);
        start("nccl", probe_nccl);
        start("mpi", probe_mpi);
    }
    start("system", probe_system);
    start("gpu", probe_gpu_files);
    probes.emplace_back("gpu", probe_nvml);
    probes.emplace_back("fabric_manager",
                        [own, deadline](Fact& facts) { return probe_fabric_manager(*own, deadline, facts); });
    start("network", probe_network);
    start("rdma", probe_rdma);
    return probes;
}

}  // namespace

Fact report_on_host(const Viewpoint& own, const Wishes& wishes, Deadline deadline) {
    const auto budget = deadline - Clock::now();
    auto ranks = Fact::list();
    const auto of_ranks = look_into_ranks(wishes.ranks, Clock::now() + budget / 3, ranks);
    const auto first =
        std::ranges::find_if(of_ranks, [](const SharedViewpoint& one) { return one != nullptr; });
    const auto shared_own = std::make_shared<const Viewpoint>(own);
    // A child that does not answer must be ended before we give up on its thread.
    const auto for_children = deadline - std::min<Duration>(budget / 4, 400ms);
    auto probes =
        start_host_probes(shared_own, first == of_ranks.end() ? shared_own : *first, wishes, for_children);

    std::map<std::size_t, Running> rank_probes;
    for (std::size_t i = 0; i < of_ranks.size(); ++i) {
        if (of_ranks[i])
            rank_probes.try_emplace(i, "",
                                    [rank = of_ranks[i]](Fact& facts) { return probe_rank(*rank, facts); });
    }
    for (auto& [index, probe] : rank_probes) {
        if (const auto outcome = probe.finish(deadline, ranks.members[index]); !outcome)
            note_rank_failure(ranks.members[index], outcome.error());
    }
    auto report = empty_report();
    for (auto& probe : probes) note_outcome(report, probe.name(), probe.finish(deadline, report));
    if (report["nccl"]["installed"]) note_outcome(report, "nccl", Presence::present);
    if (report["gpu"]) complete_gpus(report.at("gpu"));
    if (!wishes.ranks.empty()) report.set("ranks", std::move(ranks));
    return report;
}

}  // namespace ranktop::probe
