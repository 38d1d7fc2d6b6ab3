#include "slurm/table.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "model/host_list.hpp"
#include "slurm/field_names.hpp"

namespace ranktop::slurm {
namespace {

using Cells = std::vector<std::string_view>;

Cells cells_of(std::string_view line, char delimiter) {
    auto cells = split(line, delimiter);
    for (auto& cell : cells) cell = trim(cell);
    return cells;
}

/// The first that the headings hold, as the later ones are the likelier to stand within a cell.
char delimiter_of(std::string_view headings) {
    for (const char delimiter : {'\x1f', '|', '\t', ';'}) {
        if (headings.contains(delimiter)) return delimiter;
    }
    return ',';
}

/// `12`, `12_3`, `12_[1-4%2]` or `12+1`.
bool is_job_id(std::string_view text) {
    return parse_number<std::uint32_t>(text.substr(0, text.find_first_of("_+"))).has_value();
}

/// Where a heading comes twice, the later column is the more exact: the name before the number, the short
/// state before the long one.
template <typename Fields>
Fields fields_of(const std::vector<std::string>& headings, const Cells& cells) {
    Fields fields;
    for (std::size_t column = 0; column < std::min(headings.size(), cells.size()); ++column) {
        if (const auto field = field_named<Fields>(headings[column])) fields.*field = cells[column];
    }
    return fields;
}

}  // namespace

std::optional<Table> Table::headed_by(std::string_view line) {
    Table table;
    table.delimiter_ = delimiter_of(line);
    if (!table.has_row_in(line) || line.contains('=') || line.size() > 4096) return std::nullopt;
    for (const auto cell : cells_of(line, table.delimiter_)) table.headings_.emplace_back(cell);
    if (table.headings_.back().empty()) table.headings_.pop_back();

    const auto has = [&](std::string_view heading) {
        return table.column_of(heading) < table.headings_.size();
    };
    if (has("JOBID") && (has("STATE") || has("ST"))) {
        table.subject_ = Subject::jobs;
    } else if ((has("NODELIST") || has("HOSTNAMES")) && has("STATE")) {
        table.subject_ = Subject::nodes;
    } else if (has("Name") && (has("MaxTRESPU") || has("GrpTRES"))) {
        table.subject_ = Subject::qos;
    } else if (has("User") && has("QOS") && !has("JobID")) {
        table.subject_ = Subject::grants;
    } else {
        return std::nullopt;
    }
    return table;
}

std::size_t Table::column_of(std::string_view heading) const {
    return std::ranges::find(headings_, heading) - headings_.begin();
}

Result<> Table::read_row(std::string_view line, const Sink& sink) const {
    const auto draws_a_rule = [&](char letter) {
        return letter == delimiter_ || std::string_view("-=+: ").contains(letter);
    };
    if (std::ranges::all_of(line, draws_a_rule)) return {};
    auto cells = cells_of(line, delimiter_);
    if (cells.size() == headings_.size() + 1 && cells.back().empty()) cells.pop_back();
    if (cells.size() != headings_.size()) {
        return fail(fmt::format("{} cells stand under {} headings", cells.size(), headings_.size()),
                    "a name may hold the delimiter; save 'scontrol -d show job' or 'squeue --json' instead");
    }
    if (subject_ == Subject::qos) return sink(make_record(fields_of<QosFields>(headings_, cells)));
    if (subject_ == Subject::jobs) {
        auto fields = fields_of<JobFields>(headings_, cells);
        const auto id = cells[column_of("JOBID")];
        if (!is_job_id(id))
            return fail(fmt::format("'{}' is not a job's id", id.substr(0, 80)),
                        "save squeue's table again, unedited");
        if (parse_number<unsigned>(id)) fields.raw_id = id;
        return sink(make_record(fields));
    }
    if (subject_ == Subject::grants) {
        const std::string user(cells[column_of("User")]);
        for (const auto qos : split_words(user.empty() ? "" : cells[column_of("QOS")], ","))
            RANKTOP_TRY(sink(cluster::Grant{user, std::string(qos)}));
        return {};
    }
    const auto fields = fields_of<NodeFields>(headings_, cells);
    if (!is_host_name(fields.name))
        return fail("this row is not about one node",
                    "give sinfo its flag -N, or save 'scontrol -d show node'");
    return sink(make_record(fields));
}

}  // namespace ranktop::slurm
