#include "analysis/drift/findings.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <fmt/core.h>

#include "analysis/drift/faults.hpp"
#include "analysis/drift/wording.hpp"
#include "base/text.hpp"
#include "base/word_patterns.hpp"

namespace ranktop::drift {
namespace {

/// A difference that is known to break jobs.
struct Mix {
    std::string_view id;
    std::string_view keys;
    std::string_view what;  ///< Reads before "differ". Empty for the setting's own name.
    std::string_view remedy;
    bool absence_counts = false;
};

constexpr std::array mixes{
    Mix{"mixed_nccl",
        "nccl.loaded nccl.installed packages.nvidia-nccl-cu* pytorch.pytorch_cuda_nccl_version nccl.system",
        "NCCL versions",
        "use one version everywhere: a mix fails at the start, often with a misleading socket error"},
    Mix{"mixed_driver", "gpu.driver_version", "GPU driver versions",
        "keep the job on hosts with one version, or have the odd ones upgraded"},
    Mix{"mixed_gpus", "gpu.devices", "GPU models or counts",
        "ask the scheduler for one kind of node; a host that lacks a GPU may have lost it", true},
    Mix{"mixed_torch", "pytorch.pytorch_version", "torch versions", "use one environment on all hosts"},
    Mix{"mixed_mpi", "mpi.version", "MPI libraries",
        "load the same MPI on all hosts, in shells that are not interactive too"},
    Mix{"mixed_nccl_settings",
        "*.NCCL_PROTO *.NCCL_ALGO *.NCCL_IB_DISABLE *.NCCL_NET *.NCCL_BUFFSIZE *.NCCL_M*_NCHANNELS "
        "*.NCCL_IB_QPS_PER_CONNECTION",
        "", "set it alike on all ranks, nccl.conf included: a mix gives 'message truncated' or a hang", true},
    Mix{"mixed_mtu", "network.*.mtu", "MTUs of an interface",
        "have it set alike: small messages pass and large ones are dropped"},
};

/// Where NCCL is known by one of its keys, the later ones say nothing of the job.
bool is_superseded(std::string_view key, std::span<const Subject> subjects) {
    const auto any_has = [&](std::string_view member) {
        return std::ranges::any_of(
            subjects, [&](const Subject& subject) { return bool((*subject.facts)["nccl"][member]); });
    };
    return key == "nccl.system" && (any_has("loaded") || any_has("installed"));
}

std::optional<KnownFault> finding_for(const Mix& mix, const Difference& difference) {
    std::vector<const Difference::Value*> values;
    for (const auto& value : difference.values) {
        if (value.value || mix.absence_counts) values.push_back(&value);
    }
    if (values.size() < 2) return std::nullopt;
    const bool any_odd = values.front()->odd && !values.back()->odd;
    std::set<std::string> hosts;
    std::set<std::string> files;
    KnownFault finding{.id = std::string(mix.id), .remedy = std::string(mix.remedy)};
    std::vector<std::string> texts;
    for (const auto* value : values) {
        texts.push_back(value->text);
        if (any_odd && !value->odd) continue;
        hosts.insert(value->holders.hosts.begin(), value->holders.hosts.end());
        files.insert(value->holders.files.begin(), value->holders.files.end());
        finding.holders.ranks.insert(value->holders.ranks);
    }
    finding.holders.hosts.assign(hosts.begin(), hosts.end());
    finding.holders.files.assign(files.begin(), files.end());
    const auto what = mix.what.empty()
                          ? "the values of " + difference.key.substr(difference.key.rfind('.') + 1)
                          : std::string(mix.what);
    finding.summary = fmt::format("{} differ: {}", what, join(texts, " against "));
    return finding;
}

void add_mixes(std::span<const Subject> subjects, std::span<const Difference> differences,
               std::vector<KnownFault>& findings) {
    for (const auto& mix : mixes) {
        std::vector<const Difference*> fitting;
        for (const auto keys : split(mix.keys, ' ')) {
            for (const auto& difference : differences) {
                if (fits_pattern(difference.key, keys) && !is_superseded(difference.key, subjects))
                    fitting.push_back(&difference);
            }
        }
        for (const auto* difference : fitting) {
            auto finding = finding_for(mix, *difference);
            if (!finding) continue;
            findings.push_back(std::move(*finding));
            if (!mix.what.empty()) break;
        }
    }
}

}  // namespace

std::vector<KnownFault> findings_of(std::span<const Subject> subjects,
                                    std::span<const Difference> differences, bool together) {
    std::vector<KnownFault> findings;
    if (together) add_mixes(subjects, differences, findings);

    const auto ports = ports_of(subjects);
    std::map<std::string, std::pair<std::size_t, std::vector<const Subject*>>> alike;
    for (const auto& subject : subjects) {
        for (auto& fault : faults_of(subject, ports)) {
            const auto [entry, is_new] = alike.try_emplace(fault.summary + fault.remedy);
            entry->second.second.push_back(&subject);
            if (!is_new) continue;
            entry->second.first = findings.size();
            findings.push_back(std::move(fault));
        }
    }
    for (const auto& [words, found] : alike) findings[found.first].holders = holders_of(found.second);
    std::stable_partition(findings.begin(), findings.end(),
                          [](const KnownFault& finding) { return finding.warning; });
    return findings;
}

}  // namespace ranktop::drift
