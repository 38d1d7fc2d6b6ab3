#include "slurm/queue_reader.hpp"

#include <array>
#include <random>

#include "base/text.hpp"
#include "slurm/field_names.hpp"

namespace ranktop::slurm {
namespace {

using F = JobFields;

/// Every release from 20.11 on knows these names.
constexpr auto columns = std::to_array<std::pair<std::string_view, Field<F>>>({
    {"JobID", &F::raw_id},
    {"ArrayJobID", &F::array_id},
    {"ArrayTaskID", &F::array_tasks},
    {"HetJobID", &F::het_id},
    {"HetJobOffset", &F::het_offset},
    {"UserName", &F::user},
    {"UserID", &F::user_id},
    {"GroupID", &F::group_id},
    {"Account", &F::account},
    {"QOS", &F::qos},
    {"Partition", &F::partition},
    {"State", &F::state},
    {"Reason", &F::reason},
    {"NodeList", &F::nodes},
    {"SchedNodes", &F::expected_nodes},
    {"NumNodes", &F::node_count},
    {"NumCPUs", &F::cpus},
    {"NumTasks", &F::task_count},
    {"Sockets", &F::sockets_per_node},
    {"tres-alloc", &F::allocated},
    {"tres-per-job", &F::per_job},
    {"tres-per-node", &F::per_node},
    {"tres-per-task", &F::per_task},
    {"tres-per-socket", &F::per_socket},
    {"PriorityLong", &F::priority},
    {"SubmitTime", &F::submitted},
    {"StartTime", &F::start},
    {"TimeUsed", &F::used},
    {"TimeLimit", &F::limit},
    {"Dependency", &F::dependency},
    {"Reservation", &F::reservation},
    {"Name", &F::name},
});

std::unexpected<Error> not_understood() {
    return fail("its answer is not in the format that was asked for",
                "check that the squeue on PATH is Slurm's own, and not a wrapper");
}

/// Moves a whole job from `text` into `fields`, or does nothing and gives false.
bool take_job(std::string_view& text, std::string_view separator, JobFields& fields) {
    auto rest = text;
    for (const auto& column : columns) {
        const auto end = rest.find(separator);
        if (end == std::string_view::npos) return false;
        fields.*column.second = rest.substr(0, end);
        rest.remove_prefix(end + separator.size());
    }
    // Before the id stands the end of the line above, and whatever a site's wrapper prints first.
    fields.raw_id.remove_prefix(fields.raw_id.rfind('\n') + 1);
    text = rest;
    return true;
}

}  // namespace

QueueReader::QueueReader(Sink sink) : sink_(std::move(sink)), separator_("~") {
    std::random_device chance;
    for (auto bits = chance(); separator_.size() < 7; bits /= 26)
        separator_ += static_cast<char>('a' + (bits % 26));
}

std::string QueueReader::format() const {
    std::string format;
    for (const auto& column : columns)
        format.append(format.empty() ? "" : ",").append(column.first).append(":").append(separator_);
    return format;
}

Result<> QueueReader::feed(std::string_view bytes) {
    pending_ += bytes;
    std::string_view rest = pending_;
    for (JobFields fields; take_job(rest, separator_, fields);) {
        if (!parse_number<std::uint32_t>(fields.raw_id)) return not_understood();
        RANKTOP_TRY(sink_(make_record(fields)));
    }
    pending_.erase(0, pending_.size() - rest.size());
    if (pending_.size() > max_record_bytes) return not_understood();
    return {};
}

Result<> QueueReader::finish() {
    if (!trim(pending_).empty()) return not_understood();
    return {};
}

}  // namespace ranktop::slurm
