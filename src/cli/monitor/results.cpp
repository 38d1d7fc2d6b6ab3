#include "cli/monitor/results.hpp"

#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "view/json/usage_json.hpp"
#include "view/plot/usage_plot.hpp"
#include "view/text/usage/usage_text.hpp"

namespace ranktop::cli {
namespace {

constexpr const char* default_profile = "pyspy_profile.svg";
constexpr std::size_t max_problems = 100;

/// A problem that says for how many seconds it has lasted is still the same one.
std::vector<std::string_view> gist_of(const Error& problem) {
    std::vector<std::string_view> gist;
    for (const auto word : split_words(problem.cause)) {
        if (word == "s" && !gist.empty()) gist.pop_back();
        gist.push_back(word);
    }
    return gist;
}

Result<> check_is_no_recording(const Arguments& typed, const std::string& path, std::string_view flag) {
    const auto real_path = real_path_of_file(path);
    if (!typed.has("--from") || real_path.empty() ||
        real_path != real_path_of_file(typed.all("--from").back()))
        return {};
    return bad_usage(fmt::format("{}: {} is the recording", flag, path), "choose another name");
}

Result<> check_flags(const Arguments& typed) {
    if (typed.has("--per-rank") && !typed.has("--output"))
        return bad_usage("--per-rank shapes the CSV, and none is written", "add --output FILE.csv");
    if (!typed.has("--plot")) return {};
    const auto& plot = typed.all("--plot").back();
    for (const auto* ending : {".png", ".jpg", ".jpeg", ".pdf"}) {
        if (lower_case(plot).ends_with(ending))
            return bad_usage(fmt::format("--plot draws SVG, not {}", ending), "end the name in .svg");
    }
    RANKTOP_TRY(check_is_no_recording(typed, plot, "--plot"));
    const auto start = start_of_regular_file(plot, 4);
    if (!lower_case(plot).ends_with(".svg") && !start.empty() && start != "<svg" && start != "<?xm")
        return left_as_it_is(plot, "is not a plot");
    return {};
}

}  // namespace

Result<MonitorResults> MonitorResults::open(const Arguments& typed) {
    RANKTOP_TRY(check_flags(typed));
    MonitorResults results;
    const auto main_rows = typed.has("--per-rank") ? CsvRows::ranks : CsvRows::job;
    for (const auto& [flag, rows] : {std::pair{"--output", main_rows}, {"--gpu-output", CsvRows::gpus}}) {
        RANKTOP_LET(file, results.open_file(typed, flag));
        if (file) results.tables_.push_back({std::move(*file), rows});
    }
    RANKTOP_LET(plot, results.open_file(typed, "--plot"));
    results.plot_file_ = std::move(plot);
    if (typed.has("--spy") || typed.has("--spy-output")) {
        RANKTOP_LET(path, typed.text("--spy-output", default_profile));
        RANKTOP_TRY(results.check_unused(path, "--spy-output"));
        RANKTOP_TRY(check_is_no_recording(typed, path, "--spy-output"));
        RANKTOP_LET(file, ProfileFile::open(path));
        results.profile_file_ = std::move(file);
    }
    return results;
}

Result<std::optional<OutputFile>> MonitorResults::open_file(const Arguments& typed,
                                                            std::string_view flag) const {
    RANKTOP_LET(path, typed.text(flag));
    if (path.empty()) return std::nullopt;
    RANKTOP_TRY(check_unused(path, flag));
    RANKTOP_TRY(check_is_no_recording(typed, path, flag));
    RANKTOP_LET(file, OutputFile::open(path));
    return std::move(file);
}

Result<> MonitorResults::check_unused(const std::string& path, std::string_view flag) const {
    if (std::ranges::none_of(tables_, [&](const Table& table) { return table.file.is_at(path); }) &&
        !(plot_file_ && plot_file_->is_at(path)))
        return {};
    return bad_usage(fmt::format("{}: {} is named for two results", flag, path),
                     "give each a file of its own");
}

bool MonitorResults::writes_standard_output() const {
    return !check_unused("-", "");
}

bool MonitorResults::add(const Snapshot& snapshot, double seconds) {
    const int samples_before = run_.sample_count();
    run_.add(snapshot, seconds);
    for (const auto& problem : gpu_problems_of(snapshot)) note(problem);
    const bool is_sample = run_.sample_count() > samples_before;
    for (auto& table : tables_)
        write(table, is_sample ? usage_csv_rows(table.rows, snapshot, run_.history(), run_.seconds()) : "");
    return !reader_has_left_;
}

void MonitorResults::write(Table& table, const std::string& rows) {
    const auto text = (table.file.was_written() ? "" : usage_csv_heading(table.rows)) + rows;
    if (table.has_failed || text.empty()) return;
    if (table.file.is_standard_output()) make_room();
    const auto written = table.file.write(text);
    if (written) return;
    table.has_failed = true;
    if (written.error().code == EPIPE && table.file.is_standard_output())
        reader_has_left_ = true;
    else
        note_failure(written.error());
}

void MonitorResults::note(const Error& problem) {
    if (problems_.size() >= max_problems || std::ranges::count(problems_, gist_of(problem), gist_of) > 0)
        return;
    problems_.push_back(problem);
    make_room();
    report(problem);
}

void MonitorResults::note_failure(const Error& failure) {
    has_failed_ = true;
    note(failure);
}

void MonitorResults::write_profile(const Profile& profile) {
    if (profile.tally().taken == 0) return;
    has_profile_ = true;
    const auto written = profile_file_->write(profile, {});
    if (written)
        written_.push_back(profile_file_->path());
    else
        note_failure(written.error());
}

Result<int> MonitorResults::finish(const Options& options, const std::optional<CommandEnd>& command) {
    if (reader_has_left_) return fail_errno("cannot write the rows", EPIPE);
    if (profile_file_ && !has_profile_) {
        note({"no stack was sampled, so there is no flame graph"});
        // A command may simply have been too brief.
        has_failed_ = has_failed_ || !command;
    }
    const auto close = [&](OutputFile& file, Result<> outcome) {
        if (outcome) outcome = file.flush();
        if (!outcome) note_failure(outcome.error());
        if (outcome && file.was_written() && !file.is_standard_output()) written_.push_back(file.path());
    };
    for (auto& table : tables_) {
        if (!table.has_failed) close(table.file, {});
    }
    if (plot_file_) close(*plot_file_, plot_file_->write(plot_document(usage_plot(run_))));

    const int descriptor = writes_standard_output() ? STDERR_FILENO : STDOUT_FILENO;
    auto text = options.wants_json() ? usage_json(run_, command, problems_)
                                     : usage_text(run_, command, detect_text_style(descriptor));
    if (!options.wants_json() && !written_.empty())
        text += "\nWrote " + printable(join(written_, ", ")) + '\n';
    RANKTOP_TRY(descriptor == STDOUT_FILENO ? print(text) : write_all(descriptor, text));
    return has_failed_ ? exit_failed : exit_done;
}

}  // namespace ranktop::cli
