#pragma once

#include <optional>
#include <string>

#include "slurm/records.hpp"
#include "slurm/table.hpp"

namespace ranktop::slurm {

/// Reads what `scontrol show job|node|reservation|partition` prints, with or without -d and -o, and tables.
/// Lines that belong to neither, such as a shell's prompt, are passed over.
class TextReader : public RecordReader {
public:
    explicit TextReader(Sink sink) : sink_(std::move(sink)) {}

    Result<> feed(std::string_view bytes) override;
    /// Fails if nothing was Slurm's.
    Result<> finish() override;

    [[nodiscard]] bool lists_jobs() const { return lists_jobs_; }

private:
    enum class Subject { none, job, node, reservation, partition };

    static Subject subject_begun_by(std::string_view line);
    Result<> end_line();
    Result<> read_line(std::string_view line);
    Result<> end_record();
    [[nodiscard]] Result<Record> parse_record(Subject subject) const;

    Sink sink_;
    std::string line_;
    bool after_return_ = false;
    std::size_t line_number_ = 0;
    Subject subject_ = Subject::none;
    std::string record_;
    std::size_t record_line_ = 0;
    bool in_job_name_ = false;
    std::optional<Table> table_;
    bool understood_ = false;
    bool lists_jobs_ = false;
};

}  // namespace ranktop::slurm
