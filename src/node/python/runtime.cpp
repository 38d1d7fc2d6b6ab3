#include "node/python/runtime.hpp"

#include <algorithm>
#include <array>

#include "node/python/objects.hpp"
#include "node/target/loaded_elf.hpp"
#include "node/target/processor.hpp"

namespace ranktop::python {
namespace {

using target::LoadedElf;
using target::PageCache;

/// What one program or library offers to start from. Null where it has no such symbol.
struct Anchors {
    Address runtime = 0;         ///< From 3.7.
    Address version = 0;         ///< From 3.11.
    Address interpreters = 0;    ///< Up to 3.6.
    Address current_thread = 0;  ///< Up to 3.6.
    bool predates_3_6 = false;
};

enum FileName : std::size_t { runtime_section, runtime_symbol, version_symbol, head_symbol, current_symbol };
constexpr std::array<std::string_view, 5> file_names{".PyRuntime", "_PyRuntime", "Py_Version", "interp_head",
                                                     "_PyThreadState_Current"};

constinit Key hexversion_key{"hexversion"};

/// 3.6 exports the head of its interpreters only by a function that returns it.
Address returned_variable(PageCache& memory, Address function) {
    return target::variable_returned_by(memory.bytes(function, 36).value_or(""), function).value_or(0);
}

Anchors exported_anchors(PageCache& memory, const LoadedElf& elf) {
    if (const Address runtime = elf.find_export(memory, "_PyRuntime"))
        return {.runtime = runtime, .version = elf.find_export(memory, "Py_Version")};
    const Address current = elf.find_export(memory, "_PyThreadState_Current");
    if (current == 0) return {};
    return {.interpreters = returned_variable(memory, elf.find_export(memory, "PyInterpreterState_Head")),
            .current_thread = current,
            .predates_3_6 = elf.find_export(memory, "PyOS_FSPath") == 0};
}

Anchors file_anchors(std::span<const Address> found, Address bias) {
    const auto at = [&](FileName name) { return found[name] == 0 ? 0 : found[name] + bias; };
    return {.runtime = at(found[runtime_symbol] != 0 ? runtime_symbol : runtime_section),
            .version = at(version_symbol),
            .interpreters = at(head_symbol),
            .current_thread = at(current_symbol)};
}

/// The GIL moved during 3.7, whose first releases install no header for it. It is known by its first fields:
/// an interval, a thread state and a flag.
Address locate_gil(PageCache& memory, const Layout& layout, Address expected, Address interpreter) {
    constexpr Address max_distance = 256;
    constexpr std::uint64_t max_interval = 1'000'000;  // Microseconds.
    for (Address distance = 0; layout.minor() == 7 && distance <= max_distance; distance += sizeof(Address)) {
        for (const Address gil : {expected - distance, expected + distance}) {
            const std::uint64_t interval = memory.pointer(gil);
            const Address holder = memory.pointer(gil + layout.gil_holder);
            if (interval != 0 && interval <= max_interval &&
                memory.get<unsigned>(gil + layout.gil_locked) <= 1U &&
                memory.pointer(holder + layout.thread_interpreter) == interpreter)
                return gil;
        }
    }
    return expected;
}

/// The runtime, if read with this layout it has an interpreter whose thread points back to it.
std::optional<Runtime> if_live(PageCache& memory, const Anchors& anchors, Version version,
                               const Layout& layout) {
    Runtime runtime{.version = version,
                    .layout = layout,
                    .interpreters = anchors.interpreters,
                    .current_thread = anchors.current_thread};
    if (anchors.runtime != 0) runtime.interpreters = anchors.runtime + layout.runtime_interpreters;

    constexpr int max_idle_interpreters = 1024;
    Address interpreter = memory.pointer(runtime.interpreters);
    for (int i = 0; interpreter != 0 && i < max_idle_interpreters; ++i) {
        const Address thread = memory.pointer(interpreter + layout.interpreter_threads);
        if (memory.pointer(thread + layout.thread_interpreter) == interpreter) {
            if (layout.runtime_gil != Layout::absent)
                runtime.gil = locate_gil(memory, layout, anchors.runtime + layout.runtime_gil, interpreter);
            return runtime;
        }
        interpreter = memory.pointer(interpreter + layout.interpreter_next);
    }
    return std::nullopt;
}

/// Without a symbol for the version, try each layout until one finds itself in `sys.hexversion`.
std::optional<Runtime> guess_runtime(PageCache& memory, const Anchors& anchors) {
    const std::uint32_t newest = anchors.runtime == 0 ? 6 : 12;
    const std::uint32_t oldest = anchors.runtime == 0 ? 6 : 7;
    for (auto minor = newest; minor >= oldest; --minor) {
        const auto guess = layout_for({.hex = 3U << 24 | minor << 16});
        const auto runtime = guess ? if_live(memory, anchors, {}, *guess) : std::nullopt;
        if (!runtime) continue;
        const Objects objects(memory, *guess);
        const Address sys = memory.pointer(memory.pointer(runtime->interpreters) + guess->interpreter_sys);
        if (!objects.has_type(sys, "dict")) continue;
        const auto hex = objects.natural(objects.lookup(sys, hexversion_key)).value_or(0);
        const Version version{.hex = static_cast<std::uint32_t>(hex)};
        if (const auto layout = layout_for(version); layout && layout->minor() == guess->minor())
            return if_live(memory, anchors, version, *layout);
    }
    return std::nullopt;
}

Result<std::optional<Runtime>> open_runtime(PageCache& memory, const Anchors& anchors) {
    if (anchors.runtime == 0 && anchors.current_thread == 0) return std::nullopt;
    if (anchors.predates_3_6) return fail("runs a Python older than 3.6", "use Python 3.6 or later");

    // The start of _Py_DebugOffsets, which is the same in every version that has it.
    const bool publishes = memory.bytes(anchors.runtime, 8) == "xdebugpy";
    const auto hex = memory.get<std::uint32_t>(publishes ? anchors.runtime + 8 : anchors.version);
    std::optional<Runtime> runtime;
    if (hex) {
        const Version version{.hex = *hex,
                              .free_threaded = publishes && memory.pointer(anchors.runtime + 16) != 0};
        RANKTOP_LET(layout,
                    publishes ? published_layout(version, memory, anchors.runtime) : layout_for(version));
        runtime = if_live(memory, anchors, version, layout);
    } else {
        runtime = guess_runtime(memory, anchors);
    }
    if (runtime) return runtime;
    return std::unexpected(Error{
        .cause = "its Python is starting or has shut down, or is a debug or preview build of unknown layout",
        .remedy = "look again in a moment",
        .code = EAGAIN});
}

}  // namespace

RuntimeFinder::RuntimeFinder() : files_(file_names) {}

Result<std::optional<Runtime>> RuntimeFinder::find(const procfs::ProcessDir& process,
                                                   target::Memory& source) {
    PageCache memory(source);
    Result<std::optional<Runtime>> outcome = std::nullopt;
    const auto accept = [&](const Anchors& anchors) {
        auto opened = open_runtime(memory, anchors);
        const bool live = opened && *opened;
        if (live || (outcome && !opened)) outcome = std::move(opened);
        return live;
    };
    const auto accept_exports = [&](const LoadedElf& elf) { return accept(exported_anchors(memory, elf)); };

    // The dynamic linker's own tables nearly always serve, at a fiftieth of the cost of a long `maps`.
    if (const auto program = LoadedElf::main_program(memory, process.read("auxv").value_or(""))) {
        if (accept_exports(*program)) return outcome;
        if (program->any_library(memory, accept_exports)) return outcome;
    }
    for (const auto& mapped : procfs::parse_mapped_programs(process.read("maps").value_or(""))) {
        const auto elf = LoadedElf::at(memory, mapped.start);
        if (elf && (accept_exports(*elf) || accept(file_anchors(files_.find(process, mapped), elf->bias()))))
            break;
    }
    return outcome;
}

}  // namespace ranktop::python
