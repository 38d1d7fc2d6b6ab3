#include "node/python/async_tasks.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "node/python/coroutines.hpp"
#include "node/python/task_registry.hpp"

namespace ranktop::python {
namespace {

using State = AwaitChain::State;

constexpr std::size_t word = sizeof(Address);
constexpr std::size_t max_tasks = 1000;
constexpr std::size_t max_frames = 20'000;  // Of all tasks.
constexpr std::size_t batch_size = 32;      // Few enough that most lie still between a read and its check.
constexpr std::size_t max_name_size = 256;

constexpr std::string_view nameless = "Task";
constexpr std::string_view moving_gap = "the task kept moving while it was read";
constexpr std::string_view foreign_gap = "its coroutine is not written in Python";
constexpr std::string_view depth_gap = "inner frames are missing: the chain of awaits is too long";

constinit Key coroutine_key{"_coro"};
constinit Key name_key{"_name"};
constinit Key state_key{"_state"};

/// What a task holds, whether it is written in C or in Python.
struct Task {
    Address coroutine = 0;
    Address name = 0;
};

/// The state of a future has no fixed place, but it is its only field that is not a pointer or a flag, and it
/// is 0 until the future is done.
bool is_done(const Objects& objects, Address future, Address size) {
    constexpr Address max_size = 256;
    for (Address offset = objects.layout().object_body; offset < std::min(size, max_size); offset += word) {
        if (objects.memory().pointer(future + offset) % word != 0) return true;
    }
    return false;
}

/// Nothing if it is done or is no task, as when it has been freed.
std::optional<Task> read_task(const Objects& objects, Types& types, Address task) {
    const Type* type = types.of(objects, task);
    if (type == nullptr) return std::nullopt;
    // In 3.6 even a task written in Python is a future written in C.
    const auto fields = task_fields(objects, types, *type);
    if (is_done(objects, task, fields.future_end)) return std::nullopt;
    if (type->kind == Kind::task)
        return Task{objects.pointer(task + fields.coroutine),
                    fields.name == 0 ? 0 : objects.pointer(task + fields.name)};

    if (type->kind != Kind::instance) return std::nullopt;
    const Address coroutine = objects.attribute(task, coroutine_key);
    const auto state = objects.text(objects.attribute(task, state_key), max_name_size);
    if (coroutine == 0 || (state && state != "PENDING")) return std::nullopt;
    return Task{coroutine, objects.attribute(task, name_key)};
}

std::string name_of(const Objects& objects, const Task& task) {
    // From 3.12 a default name is kept as its number until someone asks for it.
    if (const auto number = objects.has_type(task.name, "int") ? objects.natural(task.name) : std::nullopt)
        return fmt::format("{}-{}", nameless, *number);
    return objects.text(task.name, max_name_size).value_or(std::string(nameless));
}

/// Reads a few tasks at one go. They share their code objects.
class Batch {
public:
    Batch(const Runtime& runtime, const CodeObjects& known, Types& types, std::span<const Address> tasks)
        : runtime_(runtime), known_(known), types_(types), tasks_(tasks), traces_(tasks.size()) {}

    /// Has nothing in the place of a task that is not suspended.
    std::vector<std::optional<TaskTrace>> read(target::Memory& source) && {
        target::PageCache memory(source);
        memory.prefetch(tasks_);
        const auto read_one = [&](target::PageCache& pages, std::size_t index) {
            if (&pages != &memory) codes_.clear();
            return trace(pages, index);
        };
        for (const std::size_t index : read_steadily(memory, tasks_.size(), read_one)) {
            if (traces_[index]) traces_[index]->trace = {.gap = std::string(moving_gap)};
        }
        return std::move(traces_);
    }

private:
    std::optional<Evidence> trace(target::PageCache& memory, std::size_t index) {
        Evidence evidence;
        const Objects objects(memory, runtime_.layout, &evidence);
        auto& result = traces_[index];
        result.reset();
        const auto task = read_task(objects, types_, tasks_[index]);
        if (!task) return Evidence{};
        const auto chain = follow_awaits(objects, types_, task->coroutine);
        if (chain && (chain->state == State::running || chain->state == State::finished)) return evidence;
        result = TaskTrace{.name = name_of(objects, *task)};
        if (!chain) return std::nullopt;

        Trace& trace = result->trace;
        trace.codes = std::move(codes_);
        const bool is_read = std::ranges::all_of(chain->frames | std::views::reverse, [&](Address frame) {
            return trace_frame(memory, runtime_, frame, known_, trace);
        });
        codes_ = std::exchange(trace.codes, {});
        if (!is_read) return std::nullopt;
        for (const auto& call : trace.calls) trace.codes.emplace(call.code, codes_.at(call.code));
        if (chain->state == State::foreign) trace.gap = foreign_gap;
        if (chain->is_cut) trace.gap = depth_gap;
        for (const auto& witness : std::exchange(trace.witnesses, {})) evidence.push_back(witness);
        return evidence;
    }

    const Runtime& runtime_;
    const CodeObjects& known_;
    Types& types_;
    std::span<const Address> tasks_;
    std::vector<std::optional<TaskTrace>> traces_;
    CodeObjects codes_;
};

/// `Task-2` comes before `Task-10`.
auto natural_order(const TaskTrace& task) {
    const std::string_view name = task.name;
    const auto stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
    return std::tuple(stem, name.size(), name);
}

TaskTrace note(std::string gap) {
    return {.name = "...", .trace = {.gap = std::move(gap)}};
}

}  // namespace

std::vector<TaskTrace> trace_async_tasks(target::Memory& memory, const Runtime& runtime,
                                         const CodeObjects& known) {
    Types types;
    const auto list = list_tasks(memory, runtime, types);
    std::vector<TaskTrace> traces;
    std::span<const Address> rest = list.tasks;
    for (std::size_t frames = 0; !rest.empty() && traces.size() < max_tasks && frames < max_frames;) {
        const auto batch = rest.first(std::min({batch_size, rest.size(), max_tasks - traces.size()}));
        rest = rest.subspan(batch.size());
        for (auto& task : Batch(runtime, known, types, batch).read(memory)) {
            if (!task) continue;
            frames += task->trace.calls.size();
            traces.push_back(std::move(*task));
        }
    }
    std::ranges::sort(traces, {}, natural_order);
    if (!rest.empty())
        traces.push_back(note(fmt::format("{}{} more not read: there are too many tasks",
                                          list.is_whole ? "" : "at least ", rest.size())));
    else if (!list.is_whole)
        traces.push_back(note("tasks may be missing: asyncio's list of them could not be read to its end"));
    return traces;
}

}  // namespace ranktop::python
