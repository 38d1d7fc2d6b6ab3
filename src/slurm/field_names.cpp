#include "slurm/field_names.hpp"

#include <unordered_map>

#include "base/text.hpp"

namespace ranktop::slurm {
namespace {

template <typename Fields>
class Names {
public:
    /// Each field with its names, which spaces separate.
    Names(std::initializer_list<std::pair<Field<Fields>, std::string_view>> rows) {
        for (const auto& [field, names] : rows) {
            for (const auto name : split_words(names)) fields_.emplace(name, field);
        }
    }

    Field<Fields> operator[](std::string_view name) const {
        const auto found = fields_.find(name);
        return found == fields_.end() ? nullptr : found->second;
    }

private:
    std::unordered_map<std::string_view, Field<Fields>> fields_;
};

}  // namespace

template <>
Field<JobFields> field_named(std::string_view name) {
    using F = JobFields;
    static const Names<F> names{
        {&F::id, "JobId JOBID"},
        {&F::array_id, "ArrayJobId ARRAY_JOB_ID"},
        {&F::array_tasks, "ArrayTaskId ARRAY_TASK_ID"},
        {&F::het_id, "HetJobId PackJobId HET_JOB_ID"},
        {&F::het_offset, "HetJobOffset PackJobOffset HET_JOB_OFFSET"},
        {&F::name, "JobName NAME"},
        {&F::user, "UserId USER"},
        {&F::user_id, "UID"},
        {&F::group_id, "GroupId GROUP"},
        {&F::account, "Account ACCOUNT"},
        {&F::qos, "QOS"},
        {&F::partition, "Partition PARTITION"},
        {&F::state, "JobState STATE ST"},
        {&F::reason, "Reason REASON"},
        {&F::dependency, "Dependency DEPENDENCY"},
        {&F::reservation, "Reservation RESERVATION"},
        {&F::nodes, "NodeList NODELIST"},
        {&F::expected_nodes, "SchedNodeList SCHEDNODES"},
        {&F::node_count, "NumNodes NODES"},
        {&F::cpus, "NumCPUs CPUS"},
        {&F::task_count, "NumTasks TASKS"},
        {&F::sockets_per_node, "Socks/Node SOCKETS_PER_NODE"},
        {&F::allocated, "AllocTRES TRES TRES_ALLOC"},
        {&F::requested, "ReqTRES"},
        {&F::held_gres, "JOB_GRES"},
        {&F::per_job, "TresPerJob TRES_PER_JOB"},
        {&F::per_node, "TresPerNode Gres TRES_PER_NODE GRES"},
        {&F::per_task, "TresPerTask TRES_PER_TASK"},
        {&F::per_socket, "TresPerSocket TRES_PER_SOCKET"},
        {&F::memory_per_node, "MinMemoryNode"},
        {&F::memory_per_cpu, "MinMemoryCPU"},
        {&F::priority, "Priority PRIORITY"},
        {&F::submitted, "SubmitTime SUBMIT_TIME"},
        {&F::start, "StartTime START_TIME"},
        {&F::used, "RunTime TIME"},
        {&F::limit, "TimeLimit TIME_LIMIT"},
    };
    return names[name];
}

template <>
Field<NodeFields> field_named(std::string_view name) {
    using F = NodeFields;
    static const Names<F> names{
        {&F::name, "NodeName NODELIST HOSTNAMES"},
        {&F::state, "State STATE"},
        {&F::reason, "Reason REASON"},
        {&F::features, "AvailableFeatures Features AVAIL_FEATURES"},
        {&F::version, "Version VERSION"},
        {&F::partitions, "Partitions PARTITION"},
        {&F::cpus, "CPUTot CPUS"},
        {&F::usable_cpus, "CPUEfctv"},
        {&F::cpus_used, "CPUAlloc CPUS(A/I/O/T)"},
        {&F::memory, "RealMemory MEMORY"},
        {&F::system_memory, "MemSpecLimit"},
        {&F::memory_used, "AllocMem ALLOCMEM"},
        {&F::gres, "Gres GRES"},
        {&F::gres_used, "GresUsed GRES_USED"},
        {&F::tres, "CfgTRES"},
        {&F::tres_used, "AllocTRES"},
    };
    return names[name];
}

template <>
Field<ReservationFields> field_named(std::string_view name) {
    using F = ReservationFields;
    static const Names<F> names{
        {&F::name, "ReservationName"}, {&F::nodes, "Nodes"}, {&F::users, "Users"}, {&F::accounts, "Accounts"},
        {&F::start, "StartTime"},      {&F::end, "EndTime"}, {&F::flags, "Flags"}, {&F::tres, "TRES"},
    };
    return names[name];
}

template <>
Field<PartitionFields> field_named(std::string_view name) {
    using F = PartitionFields;
    static const Names<F> names{
        {&F::name, "PartitionName"}, {&F::state, "State"}, {&F::qos, "QoS"}, {&F::limit, "MaxTime"}};
    return names[name];
}

template <>
Field<QosFields> field_named(std::string_view name) {
    using F = QosFields;
    static const Names<F> names{
        {&F::name, "Name"},
        {&F::user_tres, "MaxTRESPU"},
        {&F::user_jobs, "MaxJobsPU"},
        {&F::user_submitted, "MaxSubmitPU"},
        {&F::account_tres, "MaxTRESPA"},
        {&F::account_jobs, "MaxJobsPA"},
        {&F::group_tres, "GrpTRES"},
        {&F::group_jobs, "GrpJobs"},
        {&F::job_tres, "MaxTRES"},
        {&F::job_time, "MaxWall"},
    };
    return names[name];
}

}  // namespace ranktop::slurm
