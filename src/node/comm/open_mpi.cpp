#include "node/comm/open_mpi.hpp"

#include <fmt/core.h>

#include "node/comm/message_list.hpp"
#include "node/comm/open_mpi_queues.hpp"
#include "node/comm/open_mpi_ranks.hpp"

namespace ranktop::comm {
namespace {

using namespace open_mpi;

/// Puts messages in the terms of the model. Each communicator's groups are read once.
class Translation {
public:
    Translation(Memory& memory, JobRanks& ranks, const Messages& messages, int major_version)
        : memory_(&memory), ranks_(&ranks), messages_(&messages), major_version_(major_version) {}

    std::optional<PendingMessage> of(const Request& request) {
        const auto& [address, head, tail] = request;
        auto message = envelope(head.communicator, tail.peer, tail.tag);
        if (!message) return std::nullopt;
        const bool is_probe = head.kind != RequestHead::send && head.kind != RequestHead::receive;
        message->is_send = head.kind == RequestHead::send;
        message->awaited = is_probe || head.completion != RequestHead::pending;
        if (!is_probe) {
            const auto [size, is_new] = datatype_sizes_.try_emplace(head.datatype);
            if (is_new) size->second = fetch<Datatype>(*memory_, head.datatype).size;
            if (size->second != 0 || tail.count == 0) message->bytes = tail.count * size->second;
        }
        return message;
    }

    std::optional<PendingMessage> of(const Arrival& arrival) {
        auto message = envelope(arrival.communicator, arrival.header.source, arrival.header.tag);
        if (message) message->bytes = arrival.bytes;
        return message;
    }

private:
    struct Ranks {
        std::vector<int> peers;
        std::vector<RankSet::Range> members;
    };

    const Ranks& ranks_of(Address address, const Communicator& communicator) {
        const auto [entry, is_new] = known_.try_emplace(address);
        auto& ranks = entry->second;
        if (!is_new) return ranks;
        auto all = ranks.peers = ranks_->of_group(*memory_, communicator.remote_group);
        if (communicator.local_group != communicator.remote_group)
            std::ranges::copy(ranks_->of_group(*memory_, communicator.local_group), std::back_inserter(all));
        ranks.members = as_members(all);
        return ranks;
    }

    std::optional<PendingMessage> envelope(Address address, int peer, int tag) {
        const auto communicator = messages_->communicators.find(address);
        if (communicator == messages_->communicators.end()) return std::nullopt;
        const int id = communicator->second.id;
        const auto& ranks = ranks_of(address, communicator->second);
        if (peer < any_source || peer >= std::ssize(ranks.peers)) return std::nullopt;
        PendingMessage message{.any_source = peer == any_source,
                               .collective = std::string(collective_of(tag, major_version_)),
                               .communicator = name_of(id),
                               .members = ranks.members};
        if (peer != any_source && ranks.peers[peer] >= 0) message.peer = ranks.peers[peer];
        if (tag >= 0) message.tag = tag;
        return message;
    }

    /// Not the name that the program gave, which may differ between ranks.
    static std::string name_of(int id) {
        if (id == 0) return "MPI_COMM_WORLD";
        return id == 1 ? "MPI_COMM_SELF" : std::to_string(id);
    }

    Memory* memory_;
    JobRanks* ranks_;
    const Messages* messages_;
    int major_version_;
    std::map<Address, Ranks> known_;
    std::map<Address, std::uint64_t> datatype_sizes_;
};

class OpenMpi final : public Source {
public:
    OpenMpi(const Exports& exports, std::unique_ptr<Source> fallback)
        : exports_(exports), fallback_(std::move(fallback)) {}

    void read(Memory& memory, Comm& comm) override {
        if (!ranks_ && !prepare(memory, comm)) {
            fallback_->read(memory, comm);
            return;
        }
        auto messages = read_messages(memory, exports_, layout_);
        // Receives are numbered as they are posted, and a blocking one is the newest.
        std::ranges::sort(messages.requests, std::greater{}, [](const Request& request) {
            return std::tuple(request.head.kind, request.tail.sequence, request.address);
        });
        Translation translation(memory, *ranks_, messages, major_version_);
        for (const auto& request : messages.requests) {
            if (auto message = translation.of(request)) comm.pending.push_back(std::move(*message));
        }
        for (const auto& arrival : messages.unmatched) {
            if (auto message = translation.of(arrival)) comm.unmatched.push_back(std::move(*message));
        }
        if (messages.traffic) add_traffic(comm, *messages.traffic);
        comm.is_partial = comm.is_partial || messages.is_partial;
    }

private:
    bool prepare(Memory& memory, Comm& comm) {
        const auto layer = fetch<Component>(memory, exports_.layer);
        const std::string name(layer.name.begin(), std::ranges::find(layer.name, '\0'));
        const auto table = fetch<PointerArray>(memory, exports_.communicators);
        if (name.empty() || table.items == 0) return false;  // Before MPI_Init, or after MPI_Finalize.
        if (name != "ob1") {
            comm.gaps.push_back(fmt::format(
                "Open MPI's requests are read only in its ob1 layer, and this job uses {}", name));
            return false;
        }
        const auto layout = find_layout(memory, exports_);
        if (!layout) {
            comm.gaps.push_back(fmt::format("Open MPI {}.{} is still starting, or has an unknown layout",
                                            layer.major, layer.minor));
            return false;
        }
        layout_ = *layout;
        major_version_ = layer.major;
        const auto world = fetch<Address>(memory, table.items);
        ranks_.emplace(memory, exports_.group_type, fetch<Address>(memory, world + layout_.groups));
        return true;
    }

    Exports exports_;
    std::unique_ptr<Source> fallback_;
    Layout layout_;
    int major_version_ = 0;
    std::optional<JobRanks> ranks_;
};

}  // namespace

std::unique_ptr<Source> open_mpi_source(const Exports& exports, std::unique_ptr<Source> fallback) {
    return std::make_unique<OpenMpi>(exports, std::move(fallback));
}

}  // namespace ranktop::comm
