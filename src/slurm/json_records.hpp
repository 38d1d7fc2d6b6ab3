#pragma once

#include <unordered_map>

#include "slurm/json_splitter.hpp"
#include "slurm/records.hpp"

namespace ranktop::slurm {

/// Reads the JSON of squeue, sinfo, scontrol, sacctmgr and slurmrestd, in every schema from 0.0.37 on, and
/// bare records or lists of them as jq gives.
class JsonRecordReader : public RecordReader {
public:
    /// What the documents say besides their records.
    struct Facts {
        std::string cluster, slurm_version;
        cluster::Time taken = 0;
        bool lists_jobs = false;
        /// By job id. JSON has no time used, and the time of a document comes after its jobs.
        std::unordered_map<std::string, cluster::Time> clock_starts;
    };

    /// Adds to `facts`, which must outlive it.
    JsonRecordReader(Sink sink, Facts& facts, std::size_t first_line);

    Result<> feed(std::string_view bytes) override { return splitter_.feed(bytes); }
    Result<> finish() override;

private:
    Result<> read_item(std::string_view key, JsonValue item);
    Result<> read_document(JsonValue document);

    Sink sink_;
    Facts& facts_;
    JsonSplitter splitter_;
    std::string complaint_;  ///< From the document's list of errors.
    bool has_records_ = false;
    bool understood_ = false;
};

}  // namespace ranktop::slurm
