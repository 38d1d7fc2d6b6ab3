#pragma once

#include <optional>
#include <string>
#include <vector>

#include "slurm/records.hpp"

namespace ranktop::slurm {

/// A table with headings and a delimiter, as `squeue -o %all`, `sinfo -N -o %all` and `sacctmgr -P` print.
class Table {
public:
    /// Nothing unless the line is the headings of such a table.
    static std::optional<Table> headed_by(std::string_view line);

    [[nodiscard]] bool lists_jobs() const { return subject_ == Subject::jobs; }
    [[nodiscard]] bool has_row_in(std::string_view line) const { return line.contains(delimiter_); }
    [[nodiscard]] Result<> read_row(std::string_view line, const Sink& sink) const;

private:
    enum class Subject { jobs, nodes, qos, grants };

    [[nodiscard]] std::size_t column_of(std::string_view heading) const;

    Subject subject_ = Subject::jobs;
    char delimiter_ = '|';
    std::vector<std::string> headings_;
};

}  // namespace ranktop::slurm
