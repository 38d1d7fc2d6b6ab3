#pragma once

#include <string>
#include <string_view>

#include "analysis/judge.hpp"

namespace ranktop {
struct Drift;
}

namespace ranktop::cli {

/// The page about some looks at a live job, oldest first. It shows the stacks of the last that has not
/// `ended`, and there must be one. `drift` may be null.
std::string report_page(Looks looks, const Verdict& verdict, const Drift* drift, bool native = false);

/// Fails unless a page may be saved there: the folder takes files, and what is at `path` is nothing, an empty
/// file, or a page of ours.
Result<> check_report_path(const std::string& path);

/// Checks likewise, then puts the whole page there or leaves what was.
Result<> save_report(const std::string& path, std::string_view page);

}  // namespace ranktop::cli
