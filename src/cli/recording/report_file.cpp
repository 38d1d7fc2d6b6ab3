#include "cli/recording/report_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "analysis/as_asked.hpp"
#include "analysis/timeline/tracker.hpp"
#include "base/files.hpp"
#include "base/own_file.hpp"
#include "base/text.hpp"
#include "cli/output_file.hpp"
#include "model/packed_ranks.hpp"
#include "view/html/page.hpp"

namespace ranktop::cli {

std::string report_page(Looks looks, const Verdict& verdict, const Drift* drift, bool native) {
    while (looks.back()->ended) looks = looks.first(looks.size() - 1);
    html::Page page(native);
    MomentTracker tracker;
    for (const auto& look : looks) {
        if (look->ended) continue;
        const auto whole = unpacked(look);
        page.add(*whole, look == looks.back() ? verdict.kind : tracker.advance(whole).verdict);
    }
    const auto shown = as_asked(*unpacked(looks.back()), {.native = native});
    return page.render({.shown = &shown, .verdict = &verdict, .drift = drift});
}

Result<> check_report_path(const std::string& path) {
    RANKTOP_TRY(follow_own_links(path));
    struct stat status{};
    const bool exists = ::stat(path.c_str(), &status) == 0;
    const bool is_empty = S_ISREG(status.st_mode) && status.st_size == 0;
    if (exists && !is_empty && start_of_regular_file(path, html::page_start.size()) != html::page_start)
        return left_as_it_is(path, "is not a report by ranktop");
    if (::access(path_beside(path, ".").c_str(), W_OK | X_OK) != 0) return fail_errno("cannot write " + path);
    return {};
}

Result<> save_report(const std::string& path, std::string_view page) {
    RANKTOP_TRY(check_report_path(path));
    RANKTOP_LET(target, follow_own_links(path));
    RANKTOP_TRY(replace_file(target, page, 0600, Durable::yes));
    return {};
}

}  // namespace ranktop::cli
