#include "node/python/threads.hpp"

#include <algorithm>
#include <unordered_set>

#include "node/python/objects.hpp"

namespace ranktop::python {
namespace {

using target::PageCache;
using target::Witness;

constexpr std::size_t max_list_nodes = 1 << 15;
constexpr std::size_t max_name_size = 256;
constexpr int max_name_failures = 8;

constinit Key threading_key{"threading"};
constinit Key active_key{"_active"};
constinit Key name_key{"_name"};

ThreadState read_state(PageCache& memory, const Layout& layout, Address address) {
    ThreadState state{.address = address,
                      .interpreter = memory.pointer(address + layout.thread_interpreter),
                      .handle = memory.pointer(address + layout.thread_handle),
                      .frame = memory.pointer(address + layout.thread_frame)};
    if (layout.cframe_frame != Layout::absent && is_root_cframe(address, state.frame))
        state.frame = memory.pointer(state.frame + layout.cframe_frame);
    if (layout.thread_native_id != Layout::absent)
        state.native_id = memory.get<int>(address + layout.thread_native_id).value_or(0);
    return state;
}

Address gil_of(PageCache& memory, const Runtime& runtime, const ThreadState& state) {
    if (runtime.layout.interpreter_gil == Layout::absent) return runtime.gil;
    return memory.pointer(state.interpreter + runtime.layout.interpreter_gil);
}

/// A word that shows that the thread does not hold the GIL, if it does not.
std::optional<Witness> without_gil(PageCache& memory, const Runtime& runtime, const ThreadState& state) {
    const Address gil = gil_of(memory, runtime, state);
    const Address holder = gil == 0 ? runtime.current_thread : gil + runtime.layout.gil_holder;
    if (memory.pointer(holder) != state.address)
        return Witness{.address = holder, .value = state.address, .equal = false};
    // The last holder stays on record after it lets go.
    const Address locked = gil + runtime.layout.gil_locked;
    if (gil != 0 && memory.get<int>(locked) == 0) return Witness{.address = locked, .size = sizeof(int)};
    return std::nullopt;
}

}  // namespace

bool is_root_cframe(Address thread, Address cframe) {
    constexpr Address max_state_size = 512;
    return cframe - thread < max_state_size;
}

ThreadList list_threads(PageCache& memory, const Runtime& runtime) {
    const Layout& layout = runtime.layout;
    ThreadList list;
    std::unordered_set<Address> seen;
    const auto is_sound = [&](Address node, bool belongs) {
        const bool sound = belongs && seen.size() < max_list_nodes && seen.insert(node).second;
        list.whole = list.whole && sound;
        return sound;
    };
    for (Address interpreter = memory.pointer(runtime.interpreters); interpreter != 0;
         interpreter = memory.pointer(interpreter + layout.interpreter_next)) {
        const auto head = memory.get<Address>(interpreter + layout.interpreter_threads);
        if (!is_sound(interpreter, head.has_value())) break;
        list.has_interpreter = true;
        for (Address thread = *head; thread != 0; thread = memory.pointer(thread + layout.thread_next)) {
            const auto state = read_state(memory, layout, thread);
            if (!is_sound(thread, state.interpreter == interpreter)) break;
            if (state.frame != 0) list.states.push_back(state);
        }
    }
    std::ranges::reverse(list.states);
    return list;
}

std::optional<Witness> outside_python(PageCache& memory, const Runtime& runtime, const ThreadState& state) {
    if (runtime.layout.thread_attachment == Layout::absent) return without_gil(memory, runtime, state);
    constexpr int attached = 1;
    const Address attachment = state.address + runtime.layout.thread_attachment;
    if (memory.get<int>(attachment).value_or(attached) == attached) return std::nullopt;
    return Witness{.address = attachment, .value = attached, .size = sizeof(int), .equal = false};
}

bool holds_gil(PageCache& memory, const Runtime& runtime, const ThreadState& state) {
    return !without_gil(memory, runtime, state);
}

std::unordered_map<Address, std::string> read_thread_names(PageCache& memory, const Layout& layout,
                                                           Address interpreter) {
    const Objects objects(memory, layout);
    const Address threading =
        objects.lookup(memory.pointer(interpreter + layout.interpreter_modules), threading_key);
    std::unordered_map<Address, std::string> names;
    int failures = 0;
    for (const auto& [ident, thread] : objects.items(objects.attribute(threading, active_key))) {
        const auto handle = objects.natural(ident);
        const auto name = handle ? objects.text(objects.attribute(thread, name_key)) : std::nullopt;
        if (name) names.emplace(*handle, name->substr(0, max_name_size));
        // In a corrupt dict, each entry could cost a long search.
        if (!name && ++failures == max_name_failures) break;
    }
    return names;
}

}  // namespace ranktop::python
