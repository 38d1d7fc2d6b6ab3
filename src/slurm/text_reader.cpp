#include "slurm/text_reader.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "model/cluster_units.hpp"
#include "slurm/field_names.hpp"
#include "slurm/gres.hpp"

namespace ranktop::slurm {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::size_t max_lines_before_output = 100'000;

std::unexpected<Error> not_slurms() {
    return fail("it is neither Slurm's JSON, nor scontrol's text, nor a table with headings and a delimiter",
                "save 'scontrol -d show node' and 'scontrol -d show job', or 'squeue --json'");
}

bool is_space(char letter) {
    return letter == ' ' || letter == '\n' || letter == '\t';
}

/// Calls `visit` with each KEY=VALUE. scontrol quotes nothing, so a value ends at the first space.
void for_each_pair(std::string_view text, auto visit) {
    for (const auto* at = text.begin(); at != text.end();) {
        const auto* end = std::find_if(at, text.end(), [](char letter) { return is_space(letter); });
        const auto* equals = std::find(at, end, '=');
        if (equals != end) visit(std::string_view(at, equals), std::string_view(equals + 1, end));
        at = end == text.end() ? end : end + 1;
    }
}

/// The first value of a key holds: free text, which could mimic any key, comes late in a record.
template <typename Fields>
void offer(Fields& fields, std::string_view key, std::string_view value) {
    const auto field = field_named<Fields>(key);
    if (field != nullptr && (fields.*field).data() == nullptr) fields.*field = value;
}

template <typename Fields>
Fields fields_of(std::string_view text, Fields fields = {}) {
    for_each_pair(text, [&](std::string_view key, std::string_view value) { offer(fields, key, value); });
    return fields;
}

/// Where the fields after a job's name begin. The name can hold anything, even these fields, so it is the
/// last place that looks right.
std::size_t end_of_job_name(std::string_view record, std::size_t name) {
    const auto state = record.rfind("JobState=");
    const auto owner = record.substr(0, state).rfind("UserId=");
    if (owner != npos && owner > name) return owner;
    return std::min(record.find_first_of(whitespace, name), record.size());
}

/// Reads the lines `Nodes=n[1-2] CPU_IDs=0-7 Mem=1024 GRES=gpu:2(IDX:0-1)`. False for any other key.
bool read_share(std::string_view key, std::string_view value, std::vector<cluster::Share>& shares) {
    if (key == "Nodes") {
        shares.push_back({.nodes = std::string(value)});
        return true;
    }
    if (shares.empty()) return false;
    if (key == "CPU_IDs") {
        shares.back().cpus = cluster::count_numbers(value);
    } else if (key == "Mem") {
        shares.back().memory = cluster::parse_memory(value).value_or(0);
    } else if (key == "GRES" || key == "GRES_IDX") {
        shares.back().gres = parse_gres(value);
    } else {
        return false;
    }
    return true;
}

Result<Record> parse_job(std::string_view record) {
    constexpr std::string_view name_key = "JobName=";
    const auto key = std::min(record.find(name_key), record.size());
    auto fields = fields_of<JobFields>(record.substr(0, key));
    const auto name = std::min(key + name_key.size(), record.size());
    const auto rest = end_of_job_name(record, name);
    fields.name = record.substr(name, rest - name);
    if (!fields.het_id.empty())
        fields.name = fields.name.substr(
            0, std::min(fields.name.rfind("HetJobIdSet="), fields.name.rfind("PackJobIdSet=")));
    fields.name = fields.name.substr(0, fields.name.find_last_not_of(whitespace) + 1);

    std::vector<cluster::Share> shares;
    bool past_shares = false;
    for_each_pair(record.substr(rest), [&](std::string_view field, std::string_view value) {
        past_shares = past_shares || field == "MinCPUsNode" || field == "Command";
        if (past_shares || !read_share(field, value, shares)) offer(fields, field, value);
    });
    if (fields.state.empty()) return fail("this job has no JobState", "the file may have been cut short");

    auto job = make_record(fields);
    // scontrol writes the spaces of a reason as underscores. After a colon come names, which may have their
    // own.
    std::replace(job.reason.begin(), std::ranges::find(job.reason, ':'), '_', ' ');
    set_shares(job, std::move(shares));
    return job;
}

Result<Record> parse_node(std::string_view record) {
    NodeFields fields;
    constexpr std::string_view reason_key = "Reason=";
    if (const auto key = record.find(reason_key); key != npos && is_space(record[key - 1])) {
        // It has spaces, and ends in who gave it and when: `fan broken [root@2025-01-31T10:00:00]`.
        auto reason = record.substr(key + reason_key.size());
        reason = reason.substr(0, std::min(reason.find('\n'), reason.find(" Comment=")));
        const auto stamp = reason.substr(0, reason.rfind('@')).rfind(" [");
        fields.reason = reason.substr(0, reason.contains('@') ? stamp : npos);
    }
    fields = fields_of(record, fields);
    if (fields.state.empty()) {
        return fail("this node has no State",
                    "save 'scontrol -d show node' whole; slurm.conf does not say what is in use");
    }
    return make_record(fields);
}

Result<> at_line(std::size_t number, Result<> outcome) {
    if (!outcome) outcome.error().cause.insert(0, fmt::format("line {}: ", number));
    return outcome;
}

}  // namespace

TextReader::Subject TextReader::subject_begun_by(std::string_view line) {
    if (line.starts_with("JobId=")) return Subject::job;
    // A reservation of single cores has a line like this for each of its nodes.
    if (line.starts_with("NodeName=")) return line.contains(" CoreIDs=") ? Subject::none : Subject::node;
    if (line.starts_with("ReservationName=")) return Subject::reservation;
    if (line.starts_with("PartitionName=")) return Subject::partition;
    return Subject::none;
}

Result<> TextReader::feed(std::string_view bytes) {
    while (!bytes.empty()) {
        if (std::exchange(after_return_, false) && bytes.starts_with('\n')) bytes.remove_prefix(1);
        const auto* end = std::ranges::find_if(bytes, [](char byte) { return byte == '\n' || byte == '\r'; });
        line_.append(bytes.begin(), end);
        if (line_.size() + record_.size() > max_record_bytes)
            return at_line(line_number_ + 1,
                           fail("a record is longer than 16 MB", "check that it is Slurm's output"));
        if (end == bytes.end()) break;
        after_return_ = *end == '\r';
        bytes = {end + 1, bytes.end()};
        RANKTOP_TRY(end_line());
    }
    return {};
}

Result<> TextReader::end_line() {
    if (++line_number_ > max_lines_before_output && !understood_) return not_slurms();
    // Text that went through a web page has no-break spaces.
    for (auto at = line_.find("\xc2\xa0"); at != npos; at = line_.find("\xc2\xa0", at))
        line_[at] = line_[at + 1] = ' ';
    auto outcome = read_line(line_);
    line_.clear();
    return outcome;
}

Result<> TextReader::read_line(std::string_view line) {
    const auto content = trim(line);
    if (!in_job_name_) {
        if (content.starts_with('#')) return {};
        if (const auto subject = subject_begun_by(content); subject != Subject::none) {
            RANKTOP_TRY(end_record());
            table_.reset();
            subject_ = subject;
            record_line_ = line_number_;
            in_job_name_ = subject == Subject::job;
            lists_jobs_ = lists_jobs_ || in_job_name_;
            understood_ = true;
        } else if (auto table = Table::headed_by(content)) {
            table_ = std::move(table);
            lists_jobs_ = lists_jobs_ || table_->lists_jobs();
            understood_ = true;
            return end_record();
        } else if (table_ && table_->has_row_in(line)) {
            // Trimming would take the tabs of empty cells.
            return at_line(line_number_, table_->read_row(line, sink_));
        } else if (content.starts_with("No ") && content.ends_with(" in the system")) {
            lists_jobs_ = lists_jobs_ || content.starts_with("No jobs");
            understood_ = true;
        }
    }
    if (subject_ != Subject::none) record_.append(line).append("\n");
    in_job_name_ = in_job_name_ && !line.contains("JobState=");
    return {};
}

Result<Record> TextReader::parse_record(Subject subject) const {
    switch (subject) {
        case Subject::job: return parse_job(record_);
        case Subject::node: return parse_node(record_);
        case Subject::reservation: return make_record(fields_of<ReservationFields>(record_));
        default: return make_record(fields_of<PartitionFields>(record_));
    }
}

Result<> TextReader::end_record() {
    if (subject_ == Subject::none) return {};
    auto record = parse_record(std::exchange(subject_, Subject::none));
    record_.clear();
    return at_line(record_line_, record ? sink_(std::move(*record)) : std::unexpected(record.error()));
}

Result<> TextReader::finish() {
    RANKTOP_TRY(end_line());
    RANKTOP_TRY(end_record());
    if (understood_) return {};
    return not_slurms();
}

}  // namespace ranktop::slurm
