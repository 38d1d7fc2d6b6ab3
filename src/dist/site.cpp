#include "dist/site.hpp"

#include <array>
#include <utility>

#include "base/text.hpp"

namespace ranktop::dist {

Name read_scheduler(const Environment& environment) {
    // Flux is often started inside another scheduler's job.
    constexpr std::array<std::pair<const char*, const char*>, 7> marks{{{"FLUX_JOB_ID", "flux"},
                                                                        {"SLURM_JOB_ID", "slurm"},
                                                                        {"SLURM_JOBID", "slurm"},
                                                                        {"PBS_JOBID", "pbs"},
                                                                        {"LSB_JOBID", "lsf"},
                                                                        {"COBALT_JOBID", "cobalt"},
                                                                        {"PE_HOSTFILE", "sge"}}};
    for (const auto& [variable, scheduler] : marks) {
        if (environment.has(variable)) return {scheduler, variable};
    }
    return {};
}

std::string_view site_named_in(std::string_view text) {
    // Names such as login01, nid001234 and x3005c0s1b0n0 occur at many sites, and prove nothing.
    const auto lower = lower_case(text);
    for (const auto word : split_words(lower, ".-_0123456789")) {
        for (const std::string_view site :
             {"Aurora", "Polaris", "Sirius", "SunSpot", "Sophia", "ThetaGPU", "Frontier", "Perlmutter"}) {
            if (word == lower_case(site)) return site;
        }
    }
    return {};
}

Name read_site(const Environment& environment, std::string_view host) {
    if (const auto site = site_named_in(host); !site.empty()) return {std::string(site), "the host's name"};
    for (const auto* name :
         {"NERSC_HOST", "LMOD_SYSTEM_NAME", "SLURM_CLUSTER_NAME", "PBS_JOBID", "PBS_O_HOST"}) {
        if (const auto site = site_named_in(environment.text(name)); !site.empty())
            return {std::string(site), name};
    }
    return {};
}

}  // namespace ranktop::dist
