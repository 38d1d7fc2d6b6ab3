#include "node/target/present_environment.hpp"

#include "node/target/c_string.hpp"
#include "node/target/loaded_elf.hpp"

namespace ranktop::target {
namespace {

constexpr std::size_t max_variables = 4096;
constexpr std::size_t max_entry_length = 512;

Address find_environ(const procfs::ProcessDir& process, PageCache& memory) {
    const auto program = LoadedElf::main_program(memory, process.read("auxv").value_or(""));
    if (!program) return 0;
    // A program that refers to it has a copy of its own, which the C library then uses too.
    Address address = program->find_export(memory, "environ");
    if (address == 0) address = program->find_export(memory, "__environ");
    if (address != 0) return address;
    program->any_library(memory, [&](const LoadedElf& library) {
        address = library.find_export(memory, "environ");
        return address != 0;
    });
    return address;
}

}  // namespace

Environment present_environment(ProcessId id) {
    const auto process = procfs::ProcessDir::open(id);
    if (!process) return {};
    ProcessMemory live(*process);
    PageCache memory(live);
    const Address entries = memory.pointer(find_environ(*process, memory));
    std::string block;
    for (std::size_t i = 0; i < max_variables; ++i) {
        const Address entry = memory.pointer(entries + i * sizeof(Address));
        if (entry == 0) break;
        block.append(read_c_string(memory, entry, max_entry_length).value_or("")).push_back('\0');
    }
    return Environment(block);
}

}  // namespace ranktop::target
