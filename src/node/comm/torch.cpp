#include "node/comm/torch.hpp"

#include <fmt/core.h>

#include "node/comm/gloo_groups.hpp"
#include "node/comm/recorder_ring.hpp"

namespace ranktop::comm {
namespace {

using recorder::RingReader;

/// The pointer to the recorder is a function's static variable, so it lies beside a guard that holds 1.
std::optional<Address> find_recorder(Memory& memory, Address start, std::span<const Address> words) {
    std::vector<Address> variables;
    std::vector<Address> objects;
    for (std::size_t i = 0; i + 1 < words.size(); ++i) {
        if (words[i] != 1 && words[i + 1] != 1) continue;
        const auto other = words[i] == 1 ? i + 1 : i;
        if (!is_pointer(words[other]) || (!objects.empty() && objects.back() == words[other])) continue;
        variables.push_back(start + other * word);
        objects.push_back(words[other]);
    }
    const auto copies = fetch_each<recorder::RecorderBytes>(memory, objects);
    for (std::size_t i = 0; i < objects.size(); ++i) {
        if (recorder::find_rank_lists(memory, objects[i], copies[i])) return variables[i];
    }
    return std::nullopt;
}

bool has_thread(const procfs::ProcessDir& process, std::string_view prefix) {
    const auto threads = list_numbered("task", process.descriptor()).value_or(std::vector<int>{});
    return std::ranges::any_of(threads, [&](int tid) {
        return process.read(fmt::format("task/{}/comm", tid)).value_or("").starts_with(prefix);
    });
}

bool is_at_work_in_gloo(const ProcessGroup& group) {
    return group.backend == "gloo" && !group.open.empty();
}

class Torch final : public Source {
public:
    Torch(const procfs::ProcessDir& process, const Library& library, std::string backend)
        : process_(&process), backend_(std::move(backend)), recorder_(library, 0) {
        if (backend_ == "gloo") gloo_groups_.emplace(library);
    }

    void read(Memory& memory, Comm& comm) override {
        if (!ring_) open_ring(memory);
        if (ring_)
            ring_->read(memory, comm);
        else if (is_in_use_)
            comm.gaps.push_back(
                fmt::format("PyTorch has no flight recorder for {}, or one of an unknown layout", backend_));
        if (gloo_groups_) gloo_groups_->read(memory, comm);
        if (gloo_groups_ && gloo_groups_->empty() && std::ranges::any_of(comm.groups, is_at_work_in_gloo))
            comm.gaps.emplace_back(
                "gloo's groups have an unknown layout, so their members, sends and receives are not known");
    }

private:
    void open_ring(Memory& memory) {
        const int failures = recorder_.failed_searches();
        const Address variable = recorder_.find(
            memory, [&](Address start, auto words) { return find_recorder(memory, start, words); });
        if (variable != 0)
            ring_ = RingReader::open(memory, fetch<Address>(memory, variable), backend_);
        else if (recorder_.failed_searches() != failures)
            is_in_use_ = has_thread(*process_, "pt_" + backend_);
    }

    const procfs::ProcessDir* process_;
    std::string backend_;
    HiddenVariable recorder_;
    std::optional<RingReader> ring_;
    bool is_in_use_ = false;
    std::optional<gloo::Groups> gloo_groups_;
};

}  // namespace

std::unique_ptr<Source> gloo_source(const procfs::ProcessDir& process, const Library& library) {
    return std::make_unique<Torch>(process, library, "gloo");
}

std::unique_ptr<Source> nccl_source(const procfs::ProcessDir& process, const Library& library) {
    return std::make_unique<Torch>(process, library, "nccl");
}

}  // namespace ranktop::comm
