// The seeds are what the readers need of real processes: a few that are started here, and those of
// RANKTOP_FUZZ_PIDS, which ./dev fuzz starts.

#include <sys/auxv.h>
#include <unistd.h>

#include <bit>
#include <cstdlib>

#include "base/text.hpp"
#include "memory_image.hpp"
#include "node/comm/gloo_backend.hpp"
#include "node/comm/made_up_recorder.hpp"
#include "node/comm/message_list.hpp"
#include "node/comm/open_mpi.hpp"
#include "node/comm/recorder_ring.hpp"
#include "node/comm/torch.hpp"
#include "node/native/unwind.hpp"
#include "node/python/async_tasks.hpp"
#include "node/python/exceptions.hpp"
#include "node/python/frame_table.hpp"
#include "node/python/variables.hpp"
#include "node/sample/targets.hpp"
#include "node/target/loaded_elf.hpp"

namespace ranktop::fuzz {
namespace {

using procfs::ProcessDir;
using target::Memory;
using Reading = bool (*)(Memory&, const Roots&);

const ProcessDir& own_process() {
    static const auto process = ProcessDir::open(::getpid()).value();
    return process;
}

template <Reading Read>
bool of_image(std::string_view input) {
    MemoryImage image(input);
    return Read(image, image.roots());
}

void add_seed(Seeds& seeds, const ProcessDir& process, Reading read, const Roots& roots) {
    target::ProcessMemory real(process);
    RecordedMemory memory(real);
    if (read(memory, roots)) seeds.push_back(memory.image(roots));
}

std::vector<ProcessDir> offered_processes() {
    std::vector<ProcessDir> processes;
    const char* pids = std::getenv("RANKTOP_FUZZ_PIDS");
    for (const auto pid : split_words(pids != nullptr ? pids : ""))
        processes.push_back(ProcessDir::open(parse_number<int>(pid).value()).value());
    return processes;
}

// CPython

bool read_python(Memory& source, const Roots& roots) {
    using namespace python;
    Runtime runtime{.version = {static_cast<std::uint32_t>(roots[0]), roots[1] != 0},
                    .interpreters = roots[2],
                    .gil = roots[3],
                    .current_thread = roots[4]};
    const auto known = layout_for(runtime.version);
    if (!known) return false;
    target::PageCache memory(source);
    runtime.layout =
        published_layout(runtime.version, memory, runtime.interpreters - known->runtime_interpreters)
            .value_or(*known);
    const auto states = list_threads(memory, runtime).states;
    if (states.empty()) return false;
    auto trace = trace_thread(memory, runtime, std::span(states).first(1), {}, Anchoring::on);
    require(FrameTable().stack_of(trace).frames().size() == trace.calls.size(), "each call is a frame");
    for (const auto& variable : read_variables(memory, runtime, trace, {.strings = true})) {
        require(static_cast<std::size_t>(variable.frame) < trace.calls.size() && variable.value.size() < 4000,
                "a variable is short and belongs to a frame");
    }
    holds_gil(memory, runtime, states.front());
    read_thread_names(memory, runtime.layout, states.front().interpreter);
    read_exception(source, runtime, states.front().address);
    for (auto& task : trace_async_tasks(source, runtime, trace.codes)) FrameTable().stack_of(task.trace);
    return !trace.calls.empty();
}

Seeds pythons() {
    auto child = run_target("fuzz_subject.py", "");
    require(child.read_line().starts_with("ready") && child.reaches('S'), "Python starts");
    auto processes = offered_processes();
    processes.push_back(child.directory());
    Seeds seeds;
    for (const auto& process : processes) {
        target::ProcessMemory memory(process);
        const auto found = python::RuntimeFinder().find(process, memory).value_or(std::nullopt);
        if (!found) continue;
        add_seed(seeds, process, read_python,
                 {found->version.hex, found->version.free_threaded ? 1U : 0U, found->interpreters, found->gil,
                  found->current_thread});
    }
    return seeds;
}

// Open MPI and PyTorch

struct NoSource final : comm::Source {
    void read(Memory& /*memory*/, Comm& /*comm*/) override {}
};

enum Library : Address { nccl_ring, gloo, open_mpi };

/// The roots are the library, its start, where its two hidden variables are, and its exports.
bool read_comm(Memory& memory, const Roots& roots) {
    std::array<Address, comm::open_mpi::export_names.size()> exports{};
    std::ranges::copy(std::span(roots).subspan(4, exports.size()), exports.begin());
    const comm::Library library{roots[1], std::make_shared<comm::LibraryFile>()};
    library.file->exports.assign(exports.begin(), exports.end());
    library.file->learnt[0] = roots[2];
    library.file->learnt[1] = roots[3];
    for (auto& address : exports) address += library.start;

    auto ring =
        roots[0] == nccl_ring ? comm::recorder::RingReader::open(memory, roots[1], "nccl") : std::nullopt;
    const auto source = roots[0] == gloo
                            ? comm::gloo_source(own_process(), library)
                            : comm::open_mpi_source(std::bit_cast<comm::open_mpi::Exports>(exports),
                                                    std::make_unique<NoSource>());
    Comm state;
    for (int look = 0; look < 2; ++look) {
        state = {};
        ring ? ring->read(memory, state) : source->read(memory, state);
        comm::tidy_messages(state);
    }
    const auto are_ranks = [](const std::vector<RankSet::Range>& ranges) {
        return std::ranges::all_of(ranges, [](auto range) {
            return range.first >= 0 && range.first <= range.last && range.last < max_job_size;
        });
    };
    for (const auto& group : state.groups) require(are_ranks(group.members), "members are ranks");
    for (const auto& message : state.pending)
        require(
            are_ranks(message.members) && are_ranks({{message.peer.value_or(0), message.peer.value_or(0)}}),
            "peers are ranks");
    return !state.groups.empty() || !state.pending.empty() || !state.unmatched.empty();
}

void add_library(Seeds& seeds, const ProcessDir& process, const procfs::MappedFile& mapped, Library kind,
                 std::span<const std::string_view> names) {
    target::ProcessMemory memory(process);
    const auto library = comm::Libraries().open(process, memory, mapped, names);
    Comm searched;
    if (kind == gloo) comm::gloo_source(process, library)->read(memory, searched);
    Roots roots{kind, library.start, library.file->learnt[0], library.file->learnt[1]};
    std::ranges::copy(library.file->exports, roots.begin() + 4);
    add_seed(seeds, process, read_comm, roots);
}

Seeds ranks() {
    Seeds seeds;
    const auto recorder = std::make_unique<MadeUpRecorder>();
    for (int i = 0; i < 5; ++i) recorder->retire(recorder->record("nccl:broadcast"));
    for (const auto* title : {"nccl:all_reduce", "nccl:send 0->1", "nccl:recv 1<-2", "nccl:coalesced"})
        recorder->record(title);
    add_seed(seeds, own_process(), read_comm, {nccl_ring, recorder->address()});
    for (const auto& process : offered_processes()) {
        for (const auto& mapped : procfs::parse_mapped_programs(process.read("maps").value())) {
            const auto name = base_name(mapped.path);
            if (name.starts_with("libtorch_cpu.so"))
                add_library(seeds, process, mapped, gloo, comm::gloo::type_names);
            if (name.starts_with("libmpi.so"))
                add_library(seeds, process, mapped, open_mpi, comm::open_mpi::export_names);
        }
    }
    return seeds;
}

// Loaded programs

bool read_exports(Memory& source, const Roots& roots) {
    target::PageCache memory(source);
    const auto program =
        target::LoadedElf::main_program(memory, {reinterpret_cast<const char*>(roots.data()), sizeof roots});
    return program && program->any_library(memory, [&](const target::LoadedElf& library) {
        return library.find_export(memory, "_PyRuntime") != 0 || library.find_export(memory, "getpid") != 0;
    });
}

Seeds programs() {
    Seeds seeds;
    add_seed(seeds, own_process(), read_exports,
             {AT_PHDR, ::getauxval(AT_PHDR), AT_PHNUM, ::getauxval(AT_PHNUM), AT_PHENT, ::getauxval(AT_PHENT),
              AT_ENTRY, ::getauxval(AT_ENTRY)});
    return seeds;
}

// Native stacks. They run through this process's libc, whose place differs from run to run: a word with
// `libc_mark` is an offset into its code.

constexpr Address libc_mark = Address{0x11bc} << 48;
constexpr Address stack_start = 0x100000;

procfs::CodeMapping libc_of(const ProcessDir& process) {
    const auto code = procfs::parse_memory_layout(process.read("maps").value()).code;
    return *std::ranges::find_if(
        code, [](const auto& mapping) { return base_name(mapping.path).starts_with("libc."); });
}

bool unwind_stack(std::string_view input) {
    static const auto libc = libc_of(own_process());
    static native::ModuleFiles files;
    static native::AddressSpace space(own_process(), files, native::AddressSpace::Method::read_maps);
    std::string placed(input);
    for (std::size_t at = 0; at + 8 <= placed.size(); at += 8) {
        Address word = 0;
        std::memcpy(&word, &placed[at], 8);
        if (word >> 48 == libc_mark >> 48) word = libc.start + ((word - libc_mark) % (libc.end - libc.start));
        std::memcpy(&placed[at], &word, 8);
    }
    MemoryImage memory(placed);
    target::Registers registers;
    registers.set(target::Registers::stack_pointer, stack_start);
    registers.set(target::Registers::program_counter, memory.roots()[0]);
    if (memory.roots()[1] != 0) registers.set(target::Registers::frame_pointer, memory.roots()[1]);
    space.load();
    for (native::StackCopy stack;;) {
        stack.take(memory, space, stack_start);
        const auto trace = unwind(registers, stack, space);
        require(trace.calls.size() <= input.size() + 4096, "a walk is bounded");
        if (!stack.finish(!trace.gap.empty())) return !trace.calls.empty();
    }
}

Seeds stacks() {
    Seeds seeds;
    Random random;  // NOLINT(bugprone-random-generator-seed): seeds must repeat.
    for (const Address frame_pointer : {Address{0}, stack_start + 64, Address{0}, stack_start + 512}) {
        const Roots roots{libc_mark + random(), frame_pointer};
        auto& input = seeds.emplace_back(reinterpret_cast<const char*>(roots.data()), sizeof roots);
        for (Block block{stack_start}; block.address < stack_start + 4096; block.address += Block::size) {
            for (auto& word : block.words)
                word = random() % 4 == 0 ? block.address + (random() % 64 * 16) : libc_mark + random();
            input.append(reinterpret_cast<const char*>(&block), sizeof block);
        }
    }
    return seeds;
}

const Target memory_target{"memory",
                           {{"python", of_image<read_python>, pythons},
                            {"comm", of_image<read_comm>, ranks},
                            {"exports", of_image<read_exports>, programs},
                            {"stack", unwind_stack, stacks}},
                           {.change = MemoryImage::damage, .is_the_only_one = true}};

}  // namespace
}  // namespace ranktop::fuzz
