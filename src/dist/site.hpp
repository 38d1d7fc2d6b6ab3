#pragma once

#include <string_view>

#include "base/environment.hpp"
#include "dist/sourced.hpp"

namespace ranktop::dist {

/// `slurm`, `pbs`, `lsf`, `flux`, `cobalt` or `sge`, inside one of their jobs.
Name read_scheduler(const Environment& environment);

/// The known machine, such as `Polaris`, that a host's name, its domain or a job's id spells out. Else empty.
std::string_view site_named_in(std::string_view text);

Name read_site(const Environment& environment, std::string_view host);

}  // namespace ranktop::dist
