#include "node/sample/task_finder.hpp"

#include <array>

namespace ranktop::sample {
namespace {

// glibc on x86-64, glibc on other 64-bit machines, and musl since and before 1.2.2 on each.
constexpr std::array tid_offsets{0x2d0, 0xd0, 0x30, 0x20, 0x38};

}  // namespace

std::optional<procfs::Task> TaskFinder::find(target::PageCache& memory, const python::ThreadState& state) {
    if (auto task = open(state.native_id)) {
        found_by_native_id_ = true;
        return task;
    }
    const auto open_at = [&](int offset) { return open(memory.get<int>(state.handle + offset).value_or(0)); };
    if (tid_offset_) return open_at(*tid_offset_);
    for (const int offset : tid_offsets) {
        if (auto task = open_at(offset)) {
            tid_offset_ = offset;
            return task;
        }
    }
    return std::nullopt;
}

std::optional<procfs::Task> TaskFinder::open(int inner_tid) {
    if (inner_tid <= 0) return std::nullopt;
    if (!in_namespace_) in_namespace_ = procfs::inner_id(*process_, process_->pid()) != process_->pid();
    if (!*in_namespace_) return procfs::Task::open(*process_, inner_tid);

    const auto open_listed = [&]() -> std::optional<procfs::Task> {
        const auto known = host_tids_.find(inner_tid);
        return known == host_tids_.end() ? std::nullopt : procfs::Task::open(*process_, known->second);
    };
    if (auto task = open_listed()) return task;
    list_namespace();
    return open_listed();
}

void TaskFinder::list_namespace() {
    std::unordered_map<int, int> inner_tids;
    for (const auto& [inner, host] : std::exchange(host_tids_, {})) inner_tids.emplace(host, inner);
    for (const int host : list_numbered("task", process_->descriptor()).value_or(std::vector<int>{})) {
        const auto known = inner_tids.find(host);
        host_tids_.emplace(known == inner_tids.end() ? procfs::inner_id(*process_, host) : known->second,
                           host);
    }
}

}  // namespace ranktop::sample
