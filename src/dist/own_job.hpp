#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "dist/meeting.hpp"
#include "dist/mpi/library.hpp"

namespace ranktop::dist {

/// What the library remembers of the job that this process is a rank of. It follows changes to the variables.
class OwnJob {
public:
    static OwnJob& instance();

    Result<Position> position();
    /// With all that has been learnt from other ranks.
    Result<Place> place();
    /// What MPI has told of all ranks, if it has been started.
    std::optional<Attendance> roster();

    /// Gives whether the hosts are now as well known as they can be.
    Result<bool> learn_hosts(Duration patience);

    Result<Mpi*> loaded_mpi();
    /// A failure is final.
    Result<Mpi*> started_mpi();

private:
    Result<> start_mpi(Mpi& mpi);

    std::mutex facts_mutex_;  ///< Never held while waiting for other ranks.
    Environment variables_;
    std::optional<Result<Position>> position_;
    std::optional<Attendance> roster_;
    std::optional<Attendance> met_;
    bool has_tried_to_meet_ = false;

    std::recursive_mutex mpi_mutex_;
    std::unique_ptr<Mpi> mpi_;
    std::optional<Result<>> start_;
};

}  // namespace ranktop::dist
