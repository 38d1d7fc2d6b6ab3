#include "cli/watch/metrics.hpp"

#include <sys/stat.h>

#include "base/files.hpp"
#include "base/own_file.hpp"
#include "cli/output.hpp"

namespace ranktop::cli {

Result<MetricsFile> MetricsFile::open(const std::string& path) {
    MetricsFile file;
    if (path.empty()) return file;
    RANKTOP_LET(target, follow_own_links(path));
    file.path_ = target;
    if (struct stat status{}; ::stat(path.c_str(), &status) == 0) {
        const auto old = S_ISREG(status.st_mode) ? read_file(path, 1 << 20) : fail("");
        if (!old || !(old->empty() || old->starts_with(metrics_start)))
            return fail("--metrics: " + path + " is there, and holds no metrics of ranktop's",
                        "name another file");
    }
    auto written = file.write({});
    if (written) return file;
    return fail("--metrics: " + written.error().cause, "name a file in a folder that you may write to");
}

void MetricsFile::update(const WatchState& state) {
    if (path_.empty()) return;
    const auto written = write(state);
    if (!written && !has_failed_)
        report({"the metrics are out of date: " + written.error().cause, "the watch goes on"});
    has_failed_ = !written;
}

Result<> MetricsFile::write(const WatchState& state) const {
    // The collector runs as another user, and these hold no secret.
    RANKTOP_TRY(replace_file(path_, metrics_text(state, WallClock::now()), 0644));
    return {};
}

}  // namespace ranktop::cli
