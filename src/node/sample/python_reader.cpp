#include "node/sample/python_reader.hpp"

#include <algorithm>

namespace ranktop::sample {
namespace {

using namespace std::chrono_literals;
using python::ThreadState;
using target::Address;

constexpr int list_attempts = 4;
constexpr auto name_lifetime = 500ms;

std::vector<std::vector<ThreadState>> group_by_thread(std::span<const ThreadState> states) {
    std::vector<std::vector<ThreadState>> groups;
    std::unordered_map<Address, std::size_t> places;
    for (const auto& state : states) {
        const auto [place, is_new] = places.try_emplace(state.handle, groups.size());
        if (is_new) groups.emplace_back();
        groups[place->second].push_back(state);
    }
    return groups;
}

}  // namespace

bool PythonReader::read_quiet_threads() {
    std::optional<target::PageCache> memory;
    python::ThreadList list;
    for (int attempt = 0; attempt == 0 || (!list.whole && attempt < list_attempts); ++attempt) {
        memory.emplace(process_.memory).prefetch(list_pages_);
        list = python::list_threads(*memory, process_.runtime);
    }
    list_is_whole_ = list.whole;

    auto previous = std::exchange(threads_, {});
    std::unordered_map<Address, Watched*> earlier;
    for (auto& thread : previous) earlier.emplace(thread.reader.states().front().handle, &thread);
    for (auto& states : group_by_thread(list.states)) {
        auto thread = watch(*memory, states.front(), earlier);
        if (!thread) continue;
        thread->gil = std::ranges::any_of(
            states, [&](const auto& state) { return python::holds_gil(*memory, process_.runtime, state); });
        if (!thread->reader.begin(std::move(states))) ran_since_naming_ = true;
        threads_.push_back(std::move(*thread));
    }
    if (tasks_.is_reliable())
        std::erase_if(threads_, [](const auto& thread) { return !thread.reader.task(); });
    list_pages_ = memory->used_pages();
    memory.reset();

    for (auto& thread : threads_) {
        if (!thread.reader.is_read() && !thread.reader.read_blocked()) thread.reader.read_steady();
    }
    if (ran_since_naming_ && Clock::now() >= names_expire_) read_names();
    return list.has_interpreter;
}

bool PythonReader::has_running_threads() const {
    return std::ranges::any_of(threads_, [](const auto& thread) { return !thread.reader.is_read(); });
}

void PythonReader::read_running_threads(bool may_stop, Deadline deadline) {
    for (auto& thread : threads_) {
        if (!thread.reader.is_read()) thread.reader.read_running(may_stop, deadline);
    }
}

std::vector<Thread> PythonReader::threads() const {
    std::vector<Thread> threads;
    for (const auto& [reader, name, gil] : threads_) {
        Thread thread{.name = name, .gil = gil, .stack = reader.stack(), .gap = reader.gap()};
        if (thread.stack.empty() && thread.gap.empty()) continue;
        if (reader.task()) thread.tid = reader.task()->tid();
        thread.main = thread.tid == process_.directory.pid();
        threads.insert(thread.main ? threads.begin() : threads.end(), std::move(thread));
    }
    if (!list_is_whole_)
        threads.push_back({.gap = "threads may be missing: their list could not be read to its end"});
    return threads;
}

std::optional<PythonReader::Watched> PythonReader::watch(target::PageCache& memory, const ThreadState& state,
                                                         std::unordered_map<Address, Watched*>& earlier) {
    // A new thread often gets the handle and the state of one that has ended.
    if (const auto known = earlier.find(state.handle); known != earlier.end()) {
        const ThreadReader& reader = known->second->reader;
        if (reader.task() && reader.states().front().native_id == state.native_id &&
            (state.native_id != 0 || reader.task()->run_mark()))
            return std::move(*known->second);
    }
    auto task = tasks_.find(memory, state);
    if (!task && tasks_.is_reliable()) return std::nullopt;
    names_expire_ = {};
    return Watched{.reader = ThreadReader(process_, std::move(task))};
}

void PythonReader::read_names() {
    target::PageCache memory(process_.memory);
    memory.prefetch(name_pages_);
    std::unordered_map<Address, std::unordered_map<Address, std::string>> names_by_interpreter;
    for (auto& thread : threads_) {
        const ThreadState& state = thread.reader.states().front();
        const auto [names, is_new] = names_by_interpreter.try_emplace(state.interpreter);
        if (is_new)
            names->second = python::read_thread_names(memory, process_.runtime.layout, state.interpreter);
        if (const auto name = names->second.find(state.handle); name != names->second.end())
            thread.name = std::move(name->second);
        else if (thread.reader.task())
            thread.name = thread.reader.task()->name();
    }
    name_pages_ = memory.used_pages();
    ran_since_naming_ = false;
    names_expire_ = Clock::now() + name_lifetime;
}

}  // namespace ranktop::sample
