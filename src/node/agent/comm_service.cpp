#include "node/agent/comm_service.hpp"

#include "base/file_limit.hpp"
#include "node/comm/comm_reader.hpp"
#include "node/sample/crew.hpp"

namespace ranktop::agent {
namespace {

using namespace std::chrono_literals;

// How long the other ranks' results wait for one that blocks.
constexpr auto patience = 500ms;
// A rank that blocked the stacks until the deadline must not cost the others their evidence.
constexpr auto least_time = 30ms;

}  // namespace

/// One rank. A read that is stuck keeps it, and no other begins meanwhile.
class CommService::Slot {
public:
    Slot(ProcessId id, std::shared_ptr<comm::Libraries> libraries)
        : id_(id), libraries_(std::move(libraries)) {}

    void read(std::uint64_t sequence, bool keeps_files) {
        const std::unique_lock reading(reading_, std::try_to_lock);
        if (!reading) return;
        if (!reader_) {
            if (auto process = procfs::ProcessDir::open(id_))
                reader_.emplace(std::move(*process), libraries_);
        }
        auto comm = reader_ ? reader_->read() : Comm{};
        if (!keeps_files) reader_.reset();
        const std::scoped_lock lock(mutex_);
        sequence_ = sequence;
        if (comm == Comm{})
            comm_ = nullptr;
        else if (!comm_ || comm != *comm_)
            comm_ = std::make_shared<const Comm>(std::move(comm));
    }

    std::shared_ptr<const Comm> result(std::uint64_t sequence) {
        const std::scoped_lock lock(mutex_);
        if (sequence_ == sequence) return comm_;
        return std::make_shared<const Comm>(Comm{.gaps = {"its communication could not be read in time"}});
    }

private:
    ProcessId id_;
    std::shared_ptr<comm::Libraries> libraries_;
    std::mutex reading_;
    std::optional<comm::CommReader> reader_;
    std::mutex mutex_;  ///< For the rest.
    std::optional<std::uint64_t> sequence_;
    std::shared_ptr<const Comm> comm_;
};

void CommService::serve(const Task& task, wire::Reply& reply) {
    if (!task.request.extras.evidence || reply.samples.size() != task.families.size()) return;
    if (!libraries_) libraries_ = std::make_shared<comm::Libraries>();
    const auto sequence = task.request.sequence;
    const auto crew = std::make_shared<sample::Crew>();
    const auto lasting_readers = lasting_reader_budget();
    auto earlier = std::exchange(slots_, {});
    std::vector<std::pair<wire::RankSample*, Slot*>> reads;
    for (std::size_t i = 0; i < task.families.size(); ++i) {
        const auto id = task.families[i].process->stat.id();
        auto& slot = slots_[id];
        if (!slot) slot = earlier[id] ? earlier[id] : std::make_shared<Slot>(id, libraries_);
        // What kept its stacks from being read would do the same here, and is reported already.
        const auto& error = reply.samples[i].process->error;
        if (error && (error->code == ETIMEDOUT || error->code == EPERM || error->code == EACCES)) continue;
        crew->add([slot, sequence, keeps_files = i < lasting_readers] { slot->read(sequence, keeps_files); });
        reads.emplace_back(&reply.samples[i], slot.get());
    }
    crew->run(0, std::max(task.deadline, Clock::now() + least_time), patience);
    for (const auto& [sample, slot] : reads) sample->comm = slot->result(sequence);
}

}  // namespace ranktop::agent
