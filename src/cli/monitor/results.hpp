#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "analysis/resources/command_end.hpp"
#include "analysis/resources/usage_run.hpp"
#include "cli/flags/options.hpp"
#include "cli/output_file.hpp"
#include "cli/profile/profile_file.hpp"
#include "view/text/usage/usage_csv.hpp"

namespace ranktop::cli {

/// All that `monitor` makes of its samples: rows as they come, and the plot and the summary at the end.
class MonitorResults {
public:
    /// Opens every file that the flags name.
    static Result<MonitorResults> open(const Arguments& typed);

    [[nodiscard]] const UsageRun& run() const { return run_; }
    [[nodiscard]] bool wants_profile() const { return profile_file_.has_value(); }
    [[nodiscard]] bool wants_timeline() const { return profile_file_ && profile_file_->needs_timeline(); }
    [[nodiscard]] bool writes_standard_output() const;

    /// The first snapshot only gives rates their start. False once there is no reader left for the rows.
    bool add(const Snapshot& snapshot, double seconds);

    /// Forgets the snapshots so far, none of which may have made a row.
    void start_again() { run_ = {}; }

    /// Reports a problem, unless it has been.
    void note(const Error& problem);
    /// The same for one that leaves a result incomplete.
    void note_failure(const Error& failure);

    void write_profile(const Profile& profile);

    /// Every file is tried, and the summary printed, whatever has failed. Gives the exit code.
    Result<int> finish(const Options& options, const std::optional<CommandEnd>& command);

    /// Is called before anything is written to a terminal.
    std::function<void()> make_room = [] {};

private:
    struct Table {
        OutputFile file;
        CsvRows rows;
        bool has_failed = false;
    };

    Result<std::optional<OutputFile>> open_file(const Arguments& typed, std::string_view flag) const;
    [[nodiscard]] Result<> check_unused(const std::string& path, std::string_view flag) const;
    void write(Table& table, const std::string& rows);

    UsageRun run_;
    std::vector<Table> tables_;
    std::optional<OutputFile> plot_file_;
    std::optional<ProfileFile> profile_file_;
    std::vector<std::string> written_;
    std::vector<Error> problems_;
    bool has_profile_ = false;
    bool has_failed_ = false;
    bool reader_has_left_ = false;
};

}  // namespace ranktop::cli
