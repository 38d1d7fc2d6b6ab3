#include "view/cluster/words.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "view/text/phrases.hpp"
#include "view/text/time_text.hpp"

namespace ranktop::cluster {

std::string memory_text(std::uint64_t bytes) {
    constexpr std::string_view units = "MGTPE";
    auto value = static_cast<double>(bytes) / (1 << 20);
    std::size_t unit = 0;
    for (; value >= 1024; ++unit) value /= 1024;
    const bool whole = value >= 99.95 || std::abs(value - std::round(value)) < 0.05;
    return bytes == 0 ? "0" : fmt::format("{:.{}f}{}", value, whole ? 0 : 1, units[unit]);
}

std::string span_text(std::int64_t seconds) {
    return duration_text(std::chrono::seconds(std::clamp<std::int64_t>(seconds, 0, INT32_MAX)));
}

std::string date_text(Time time) {
    const auto with_seconds = date_time_text(WallClock::from_time_t(time));
    return with_seconds.substr(0, with_seconds.rfind(':'));
}

std::string expected_start_text(const Job& job, Time now) {
    // The scheduler takes a job without a time limit to end in a year, and plans the others after that.
    constexpr Time almost_a_year = Time{300} * 86400;
    if (job.phase != Phase::pending || job.start == 0 || job.start - now > almost_a_year) return {};
    return job.start <= now ? "soon" : "in " + span_text(job.start - now);
}

std::vector<Line> in_columns(std::span<const std::vector<Line>> rows, std::size_t text_columns) {
    std::vector<int> widths;
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], row[column].width());
    }
    std::vector<Line> lines;
    for (const auto& row : rows) {
        auto& line = lines.emplace_back();
        int start = 0;
        for (std::size_t column = 0; column < row.size(); ++column) {
            const bool left = column < text_columns || column + 1 == widths.size();
            if (!row[column].empty())
                line.pad_to(left ? start : start + widths[column] - row[column].width()).add(row[column]);
            start += widths[column] + 2;
        }
    }
    return lines;
}

}  // namespace ranktop::cluster
