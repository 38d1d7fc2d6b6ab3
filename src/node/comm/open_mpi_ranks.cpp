#include "node/comm/open_mpi_ranks.hpp"

namespace ranktop::comm::open_mpi {
namespace {

constexpr int max_group_size = 1 << 17;

bool is_name(Address process) {
    return process % 2 == 1;
}

}  // namespace

JobRanks::JobRanks(Memory& memory, Address group_type, Address world_group) : group_type_(group_type) {
    const auto world = fetch<Group>(memory, world_group);
    own_ = fetch<Process>(memory, fetch<Address>(memory, world.processes + world.own_rank * sizeof(Address)));
    if (own_.item.object.type != 0 && std::cmp_equal(own_.rank, world.own_rank)) job_size_ = world.size;
}

std::vector<int> JobRanks::of_group(Memory& memory, Address address) {
    const auto group = fetch<Group>(memory, address);
    if (group.object.type != group_type_ || group.size <= 0 || group.size > max_group_size) return {};
    const auto processes = fetch_array<Address>(memory, group.processes, group.size);

    std::vector<Address> unknown;
    std::ranges::copy_if(processes, std::back_inserter(unknown), [&](Address process) {
        return !is_name(process) && !ranks_by_process_.contains(process);
    });
    const auto fetched = fetch_each<Process>(memory, unknown);
    for (std::size_t i = 0; i < unknown.size(); ++i) {
        const int rank = rank_in_job(fetched[i].job, fetched[i].rank);
        if (fetched[i].item.object.type == own_.item.object.type && rank >= 0)
            ranks_by_process_[unknown[i]] = rank;
    }

    std::vector<int> ranks;
    ranks.reserve(processes.size());
    for (const Address process : processes) {
        if (is_name(process)) {
            // From the top: 32 bits of rank, the upper 16 of the job, its lower 15, and a one.
            ranks.push_back(rank_in_job((process & 0xffff0000) | ((process & 0xffff) >> 1), process >> 32));
        } else {
            const auto known = ranks_by_process_.find(process);
            ranks.push_back(known == ranks_by_process_.end() ? -1 : known->second);
        }
    }
    return ranks;
}

int JobRanks::rank_in_job(std::uint32_t job, std::uint32_t rank) const {
    constexpr std::uint32_t bit_not_in_names = 0x8000;
    const bool is_own_job = (job | bit_not_in_names) == (own_.job | bit_not_in_names);
    return is_own_job && std::cmp_less(rank, job_size_) ? static_cast<int>(rank) : -1;
}

}  // namespace ranktop::comm::open_mpi
