#pragma once

#include <unordered_map>
#include <vector>

#include "node/comm/open_mpi_layout.hpp"

namespace ranktop::comm::open_mpi {

/// Turns Open MPI's groups into ranks of the job.
class JobRanks {
public:
    JobRanks(Memory& memory, Address group_type, Address world_group);

    /// In the group's order, with -1 for a process of another job. Empty if the group cannot be read.
    std::vector<int> of_group(Memory& memory, Address address);

private:
    [[nodiscard]] int rank_in_job(std::uint32_t job, std::uint32_t rank) const;

    Address group_type_;
    Process own_{};
    int job_size_ = 0;
    /// Those of the own job live until MPI_Finalize. Groups do not, and a new one may take an old address.
    std::unordered_map<Address, int> ranks_by_process_;
};

}  // namespace ranktop::comm::open_mpi
