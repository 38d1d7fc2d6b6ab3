#include "node/python/task_registry.hpp"

#include <algorithm>
#include <unordered_set>

namespace ranktop::python {
namespace {

constexpr std::size_t word = sizeof(Address);
constexpr std::size_t max_tasks = 20'000;
constexpr std::size_t max_set_slots = 1 << 18;
constexpr std::size_t max_states = 1 << 12;  // Of interpreters and threads together.
constexpr int max_attempts = 3;

constinit Key tasks_module_key{"asyncio.tasks"};
constinit Key c_module_key{"_asyncio"};
constinit Key c_task_key{"Task"};
constinit Key python_task_key{"_PyTask"};
constinit Key all_tasks_key{"_all_tasks"};
constinit Key scheduled_tasks_key{"_scheduled_tasks"};
constinit Key data_key{"data"};

/// Eager tasks have a set of their own, which is of no use: they are in it only while they run.
class Lister {
public:
    Lister(target::Memory& source, const Layout& layout, Types& types)
        : memory_(source), layout_(layout), objects_(memory_, layout), types_(types) {}

    TaskList list(Address interpreters) && {
        for (Address interpreter = memory_.pointer(interpreters); interpreter != 0 && is_new(interpreter);
             interpreter = memory_.pointer(interpreter + layout_.interpreter_next))
            add_interpreter(interpreter);
        std::ranges::sort(list_.tasks);
        list_.tasks.erase(std::ranges::unique(list_.tasks).begin(), list_.tasks.end());
        return std::move(list_);
    }

private:
    bool is_new(Address state) { return check(states_.size() < max_states && states_.insert(state).second); }

    bool check(bool sound) {
        list_.is_whole = list_.is_whole && sound;
        return sound;
    }

    void add_interpreter(Address interpreter) {
        const Address modules = memory_.pointer(interpreter + layout_.interpreter_modules);
        const Address module = objects_.lookup(modules, tasks_module_key);
        if (module == 0) return;
        const Type* c_task =
            types_.at(objects_, objects_.attribute(objects_.lookup(modules, c_module_key), c_task_key));
        if (layout_.minor() == 6) {
            if (const Type* task = types_.at(objects_, objects_.attribute(module, python_task_key)))
                add_weak_set(class_attribute(objects_, *task, all_tasks_key));
            if (c_task != nullptr) add_weak_set(unnamed_weak_set(*c_task));
            return;
        }
        add_weak_set(objects_.attribute(module, layout_.minor() < 12 ? all_tasks_key : scheduled_tasks_key));
        if (layout_.thread_tasks == Layout::absent || c_task == nullptr) return;

        const Address node = task_fields(objects_, types_, *c_task).node;
        add_ring(interpreter + layout_.interpreter_tasks, node);
        for (Address thread = memory_.pointer(interpreter + layout_.interpreter_threads);
             thread != 0 && is_new(thread); thread = memory_.pointer(thread + layout_.thread_next))
            add_ring(thread + layout_.thread_tasks, node);
    }

    /// In 3.6 only a static variable of the C module holds its set. That lies a little after the type.
    Address unnamed_weak_set(const Type& task) {
        constexpr std::size_t max_distance = 8192;
        for (Address place = task.address; place < task.address + max_distance; place += word) {
            if (objects_.has_type(memory_.pointer(place), "WeakSet")) return memory_.pointer(place);
        }
        return 0;
    }

    void add_weak_set(Address weak_set) {
        const Address set = objects_.attribute(weak_set, data_key);
        if (!check(objects_.has_type(set, "set"))) return;
        const auto length = memory_.get<std::size_t>(set + layout_.set_length);
        const Address table = memory_.pointer(set + layout_.set_table);
        const auto references = objects_.members(set, max_tasks - list_.tasks.size(), max_set_slots);
        // Tasks may come and go, but a table that has moved was read after it was freed.
        const bool has_moved = !target::hold_steady(memory_.source(), {{set + layout_.set_table, table}}, 1);
        if (!check(!has_moved)) return;
        check(references.size() >= length);
        for (const Address reference : references)
            list_.tasks.push_back(memory_.pointer(reference + layout_.weakref_object));
    }

    /// The head of a list of tasks moves a little between patch releases, so it is known by what it leads to.
    /// An empty list leads to itself.
    Address find_head(Address expected, Address offset) {
        constexpr Address max_distance = 256;
        Address empty = expected;
        for (Address head = expected - max_distance; head <= expected + max_distance; head += word) {
            const Address node = memory_.pointer(head);
            if (node == head) empty = head;
            if (node == head || memory_.pointer(node + word) != head) continue;
            if (const Type* type = types_.of(objects_, node - offset);
                type != nullptr && type->kind == Kind::task)
                return head;
        }
        return empty;
    }

    /// A circular list, each of whose nodes is the next and then the previous, `offset` bytes into a task.
    void add_ring(Address expected_head, Address offset) {
        const Address head = find_head(expected_head, offset);
        Address previous = head;
        for (Address node = memory_.pointer(head); node != head; node = memory_.pointer(node)) {
            if (!check(list_.tasks.size() < max_tasks && memory_.pointer(node + word) == previous)) return;
            list_.tasks.push_back(node - offset);
            previous = node;
        }
    }

    target::PageCache memory_;
    const Layout& layout_;
    Objects objects_;
    Types& types_;
    TaskList list_;
    std::unordered_set<Address> states_;
};

}  // namespace

TaskList list_tasks(target::Memory& memory, const Runtime& runtime, Types& types) {
    TaskList list;
    for (int attempt = 0; attempt < max_attempts; ++attempt) {
        list = Lister(memory, runtime.layout, types).list(runtime.interpreters);
        if (list.is_whole || list.tasks.size() >= max_tasks) break;
    }
    return list;
}

TaskFields task_fields(const Objects& objects, Types& types, const Type& task) {
    const Layout& layout = objects.layout();
    for (const Address base : task.bases) {
        const Type* future = types.at(objects, base);
        if (future == nullptr || future->name != "_asyncio.Future") continue;
        const Address end = objects.memory().pointer(base + layout.type_basic_size);
        // First comes the future that the task waits for, and from 3.13 a counter before that.
        const Address coroutine = end + (layout.minor() >= 13 ? 2 : 1) * word;
        return {.future_end = end,
                .coroutine = coroutine,
                .name = layout.minor() >= 8 ? coroutine + word : 0,
                .node = coroutine + 3 * word};
    }
    return {};
}

}  // namespace ranktop::python
