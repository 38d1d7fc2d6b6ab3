#pragma once

#include <string>

#include "view/text/prometheus_text.hpp"

namespace ranktop::cli {

/// A Prometheus text file, which a collector never sees half written.
class MetricsFile {
public:
    /// An empty path stands for none. It refuses a file that holds anything but our metrics.
    static Result<MetricsFile> open(const std::string& path);

    /// A failure is reported once, since the watch matters more than its metrics.
    void update(const WatchState& state);

private:
    [[nodiscard]] Result<> write(const WatchState& state) const;

    std::string path_;
    bool has_failed_ = false;
};

}  // namespace ranktop::cli
