#include "node/sample/stack_reader.hpp"

#include <algorithm>
#include <unordered_set>

#include "node/python/async_tasks.hpp"
#include "node/python/exceptions.hpp"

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

bool StackReader::list_python_threads(const Extras& extras) {
    auto previous = std::exchange(python_threads_, {});
    list_is_whole_ = true;
    rested_.clear();
    if (!process_.runtime) return false;
    const python::Runtime& runtime = *process_.runtime;
    std::optional<target::PageCache> memory;
    python::ThreadList list;
    for (int attempt = 0; attempt == 0 || (!list.whole && attempt < list_attempts); ++attempt) {
        memory.emplace(process_.memory).prefetch(list_pages_);
        list = python::list_threads(*memory, runtime);
    }
    if (!list.has_interpreter) {
        process_.runtime.reset();
        process_.known_codes.clear();
        return false;
    }
    list_is_whole_ = list.whole;

    std::unordered_map<Address, Watched*> earlier;
    for (auto& thread : previous) earlier.emplace(thread.reader.states().front().handle, &thread);
    for (auto& states : group_by_thread(list.states)) {
        auto thread = watch(*memory, states.front(), earlier);
        if (!thread) continue;
        thread->gil = std::ranges::any_of(
            states, [&](const auto& state) { return python::holds_gil(*memory, runtime, state); });
        if (thread->reader.begin(std::move(states), extras))
            rested_.push_back(thread->reader.task()->tid());
        else
            ran_since_naming_ = true;
        python_threads_.push_back(std::move(*thread));
    }
    if (tasks_.is_reliable())
        std::erase_if(python_threads_, [](const auto& thread) { return !thread.reader.task(); });
    list_pages_ = memory->used_pages();
    std::ranges::sort(rested_);
    return true;
}

void StackReader::read_quiet_threads(const Extras& extras) {
    list_other_threads(extras);
    for (auto* group : {&python_threads_, &native_threads_}) {
        for (auto& thread : *group) {
            if (!thread.reader.is_read()) thread.reader.read_quietly();
        }
    }
}

void StackReader::list_other_threads(const Extras& extras) {
    process_.space.begin_sample();
    list_native_threads(extras);
    if (ran_since_naming_ && Clock::now() >= names_expire_) read_names();
}

void StackReader::glance(const GlanceOptions& options, const GlanceVisitor& visit) {
    for (auto* group : {&python_threads_, &native_threads_}) {
        if (options.only_python && group == &native_threads_) break;
        for (auto& thread : *group) {
            auto seen = thread.reader.glance(options);
            seen.tid = thread.reader.task() ? thread.reader.task()->tid() : -1;
            seen.name = thread.name;
            seen.main = seen.tid == main_tid_;
            visit(seen);
        }
    }
}

bool StackReader::has_running_threads() const {
    const auto is_running = [](const Watched& thread) { return !thread.reader.is_settled(); };
    return std::ranges::any_of(python_threads_, is_running) ||
           std::ranges::any_of(native_threads_, is_running);
}

void StackReader::read_running_threads(bool may_stop, Deadline deadline) {
    for (auto* group : {&python_threads_, &native_threads_}) {
        for (auto& thread : *group) {
            if (!thread.reader.is_settled()) thread.reader.read_running(may_stop, deadline);
        }
        std::erase_if(*group, [](const Watched& thread) {
            return !thread.reader.is_read() && thread.reader.task() && thread.reader.task()->has_ended();
        });
    }
}

std::vector<Thread> StackReader::threads() const {
    std::vector<Thread> threads;
    for (const auto* group : {&python_threads_, &native_threads_}) {
        for (const auto& [reader, name, gil] : *group) {
            Thread thread{.name = name, .gil = gil, .stack = reader.stack(), .gap = reader.gap()};
            if (thread.stack.empty() && thread.gap.empty()) continue;
            if (reader.task()) thread.tid = reader.task()->tid();
            thread.main = thread.tid == main_tid_;
            thread.variables = reader.variables();
            thread.digest = reader.digest();
            threads.insert(thread.main ? threads.begin() : threads.end(), std::move(thread));
        }
    }
    if (!list_is_whole_)
        threads.push_back({.gap = "threads may be missing: their list could not be read to its end"});
    return threads;
}

std::vector<AsyncTask> StackReader::read_async_tasks() {
    std::vector<AsyncTask> tasks;
    if (!process_.runtime) return tasks;
    for (auto& [name, trace] :
         python::trace_async_tasks(process_.memory, *process_.runtime, process_.known_codes))
        tasks.push_back(
            {.name = std::move(name), .stack = process_.stack_of(trace), .gap = std::move(trace.gap)});
    return tasks;
}

std::optional<Raised> StackReader::read_raised() {
    if (!process_.runtime) return std::nullopt;
    const auto main = std::ranges::find_if(python_threads_, [this](const Watched& thread) {
        return thread.reader.task() && thread.reader.task()->tid() == main_tid_;
    });
    auto exception =
        python::read_exception(process_.memory, *process_.runtime,
                               main == python_threads_.end() ? 0 : main->reader.states().front().address);
    if (!exception) return std::nullopt;
    // These frames were not read under a proof, so their code must not be remembered.
    if (process_.files == Files::read) process_.paths.resolve(process_.directory, exception->trace.codes);
    return Raised{std::move(exception->type), std::move(exception->message),
                  process_.frames.stack_of(exception->trace), exception->uncaught};
}

std::optional<StackReader::Watched> StackReader::watch(target::PageCache& memory, const ThreadState& state,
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
    const bool is_main = task && task->tid() == main_tid_;
    return Watched{.reader = ThreadReader(process_, std::move(task), is_main)};
}

/// Unless all are asked for: all if none runs Python, and otherwise the main one if it does not.
std::vector<int> StackReader::wanted_native_threads(const Extras& extras) const {
    std::vector<int> tids;
    if (process_.files == Files::avoid) return tids;
    if (extras.native || python_threads_.empty())
        tids = list_numbered("task", process_.directory.descriptor()).value_or(tids);
    else if (tasks_.is_reliable() && list_is_whole_ && main_tid_ != 0)
        tids = {main_tid_};
    std::unordered_set<int> in_python;
    for (const auto& thread : python_threads_) {
        if (thread.reader.task()) in_python.insert(thread.reader.task()->tid());
    }
    std::erase_if(tids, [&](int tid) { return in_python.contains(tid); });
    return tids;
}

void StackReader::list_native_threads(const Extras& extras) {
    auto previous = std::exchange(native_threads_, {});
    std::unordered_map<int, Watched*> earlier;
    for (auto& thread : previous) earlier.emplace(thread.reader.task()->tid(), &thread);
    for (const int tid : wanted_native_threads(extras)) {
        if (const auto known = earlier.find(tid); known != earlier.end())
            native_threads_.push_back(std::move(*known->second));
        else if (auto task = procfs::Task::open(process_.directory, tid))
            native_threads_.push_back({.reader = ThreadReader(process_, std::move(task), tid == main_tid_)});
    }
    // Only the main thread stays listed after its end.
    if (main_tid_ == 0)
        std::erase_if(native_threads_, [](const auto& thread) { return thread.reader.task()->has_ended(); });
    for (auto& thread : native_threads_) {
        if (!thread.reader.begin({}, {.native = true, .evidence = extras.evidence}))
            thread.name = thread.reader.task()->name();
    }
}

void StackReader::read_names() {
    target::PageCache memory(process_.memory);
    memory.prefetch(name_pages_);
    std::unordered_map<Address, std::unordered_map<Address, std::string>> names_by_interpreter;
    for (auto& thread : python_threads_) {
        const ThreadState& state = thread.reader.states().front();
        const auto [names, is_new] = names_by_interpreter.try_emplace(state.interpreter);
        if (is_new)
            names->second = python::read_thread_names(memory, process_.runtime->layout, state.interpreter);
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
