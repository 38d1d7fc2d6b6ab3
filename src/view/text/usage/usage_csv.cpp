#include "view/text/usage/usage_csv.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/resources/gpu_use.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "view/text/time_text.hpp"

namespace ranktop {
namespace {

constexpr double megabyte = 1e6;

template <typename Number>
std::string cell(const std::optional<Number>& value, double unit = 1, int decimals = 2) {
    return value ? fmt::format("{:.{}f}", static_cast<double>(*value) / unit, decimals) : "";
}

std::string figure_cells(const Figures& figures, const std::string& time_cells) {
    return fmt::format("{},{},{},{},{},{},{},{},{}", cell(figures[Metric::cpu]),
                       cell(figures[Metric::ram], megabyte), cell(figures[Metric::gpu]),
                       cell(figures[Metric::vram], megabyte), time_cells,
                       cell(figures[Metric::pss], megabyte), cell(figures[Metric::disk_read], megabyte, 3),
                       cell(figures[Metric::disk_write], megabyte, 3), cell(figures[Metric::threads], 1, 0));
}

std::string rank_rows(const Snapshot& snapshot, const ResourceHistory& history,
                      const std::string& time_cells) {
    std::string rows;
    for (std::size_t i = 0; i < snapshot.ranks.size(); ++i) {
        const auto& rank = snapshot.ranks[i];
        if (!is_measured(rank)) continue;
        rows += fmt::format("{},{},{},{}\n", figure_cells(history.figures()[i], time_cells), rank.number,
                            csv_text(rank.host), cell(rank.process->pid, 1, 0));
    }
    return rows;
}

std::string gpu_rows(const Snapshot& snapshot, const std::string& time_cells) {
    std::string rows;
    for (const auto& use : gpu_use_of(snapshot)) {
        std::vector<std::string> faults;
        std::ranges::transform(use.device.faults, std::back_inserter(faults), &GpuFault::text);
        rows += fmt::format("{},{},{},{},{},{},{},{},{},{},{}\n", time_cells, csv_text(use.host),
                            csv_text(use.device.label), csv_text(use.device.id), csv_text(use.device.name),
                            cell(use.percent), cell(use.memory_bytes, megabyte), cell(use.device.percent),
                            cell(use.device.memory_used_bytes, megabyte),
                            cell(use.device.memory_total_bytes, megabyte), csv_text(join(faults, "; ")));
    }
    return rows;
}

}  // namespace

std::string usage_csv_heading(CsvRows rows) {
    if (rows == CsvRows::gpus) {
        return "Time,Elapsed (s),Host,GPU,ID,Name,GPU (%),VRAM (MB),Device GPU (%),Device VRAM (MB),Total "
               "VRAM (MB),Faults\n";
    }
    return std::string(
               "CPU (%),RAM (MB),GPU (%),VRAM (MB),Time,Elapsed (s),PSS (MB),Disk read (MB/s),Disk write "
               "(MB/s),Threads,") +
           (rows == CsvRows::job ? "Ranks\n" : "Rank,Host,PID\n");
}

std::string usage_csv_rows(CsvRows rows, const Snapshot& snapshot, const ResourceHistory& history,
                           double seconds) {
    const auto time_cells = fmt::format("{},{:.3f}", iso_time(snapshot.taken_at), seconds);
    if (rows == CsvRows::gpus) return gpu_rows(snapshot, time_cells);
    if (rows == CsvRows::ranks) return rank_rows(snapshot, history, time_cells);
    return fmt::format("{},{}\n", figure_cells(history.total(), time_cells),
                       std::ranges::count_if(snapshot.ranks, is_measured));
}

std::string csv_text(std::string_view text) {
    auto safe = printable(text);
    if (const auto start = trim(safe); !start.empty() && std::string_view("=+-@").contains(start.front()))
        safe.insert(safe.begin(), '\'');
    // Where commas are decimal marks, spreadsheets split at semicolons.
    if (safe.find_first_of(",;\"") == std::string::npos) return safe;
    std::string quoted = "\"";
    for (const char letter : safe) quoted.append(letter == '"' ? 2 : 1, letter);
    return quoted + '"';
}

}  // namespace ranktop
