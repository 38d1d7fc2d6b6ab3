#pragma once

#include <string>
#include <vector>

#include "slurm/records.hpp"

namespace ranktop::slurm {

/// Reads the answer to `squeue --Format` with our own fields. squeue prints names as they are, so each field
/// ends in a separator that is drawn by chance and that no name will therefore hold.
class QueueReader : public RecordReader {
public:
    explicit QueueReader(Sink sink);

    /// The value for --Format.
    [[nodiscard]] std::string format() const;

    Result<> feed(std::string_view bytes) override;
    Result<> finish() override;

private:
    Sink sink_;
    std::string separator_;
    std::string pending_;
};

}  // namespace ranktop::slurm
