// Prints its own stack as the agent would read it, since qemu-user has no ptrace. Usage: unwind_self CASE
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <thread>

#include <fmt/core.h>

#include "node/native/unwind.hpp"

namespace {

using namespace ranktop;

volatile int sink = 0;
void* returned = nullptr;
bool has_all_registers = true;

target::Registers registers_in(const mcontext_t& context) {
    user_regs_struct stopped{};
#ifdef __aarch64__
    std::memcpy(&stopped, context.regs, sizeof stopped.regs);
    stopped.sp = context.sp;
    stopped.pc = context.pc;
#else
    stopped.rbp = context.gregs[REG_RBP];
    stopped.rsp = context.gregs[REG_RSP];
    stopped.rip = context.gregs[REG_RIP];
#endif
    const auto all = target::registers_of(stopped);
    if (has_all_registers) return all;
    return target::registers_of(
        procfs::BlockedCall{.stack_pointer = *all.get(target::Registers::stack_pointer),
                            .program_counter = *all.get(target::Registers::program_counter)});
}

/// The signal stands for a ptrace stop.
void print_interrupted_stack(int /*signal*/, siginfo_t* /*details*/, void* context) {
    const auto registers = registers_in(static_cast<ucontext_t*>(context)->uc_mcontext);
    const auto process = procfs::ProcessDir::open(::getpid()).value();
    target::ProcessMemory memory(process);
    native::ModuleFiles files;
    native::AddressSpace space(process, files, native::AddressSpace::Method::read_maps);
    space.load();
    native::StackCopy stack;
    stack.take(memory, space, *registers.get(target::Registers::stack_pointer));
    const auto trace = native::unwind(registers, stack, space);
    for (const auto& call : trace.calls) fmt::print("{}\n", call.function());
    fmt::print("gap: {}\nneeds registers: {}\n", trace.gap, trace.needs_registers);
    std::fflush(stdout);
    ::_exit(0);
}

#ifdef __aarch64__
// As in the kernel's vDSO, which has no rules for it either. qemu's own lies in a page that belongs to no
// file.
asm(".pushsection .text\nnop\nreturn_from_handler:\nmov x8, #139\nsvc #0\n.popsection");
extern "C" [[gnu::visibility("hidden")]] void return_from_handler();

void handle(int signal, void (*handler)(int)) {
    constexpr std::uintptr_t has_restorer = 0x4000000;
    const std::uintptr_t action[] = {reinterpret_cast<std::uintptr_t>(handler), has_restorer,
                                     reinterpret_cast<std::uintptr_t>(&return_from_handler), 0};
    ::syscall(SYS_rt_sigaction, signal, action, nullptr, sizeof(std::uint64_t));
}
#else
void handle(int signal, void (*handler)(int)) {
    std::signal(signal, handler);
}
#endif

}  // namespace

extern "C" {

// qemu shows the guest's mappings only under this name, and its own by any other way.
int openat(int directory, const char* path, int flags,
           ...) {  // NOLINT(cert-dcl50-cpp,readability-inconsistent-declaration-parameter-name)
    if (std::strcmp(path, "maps") == 0) path = "/proc/self/maps";
    return static_cast<int>(::syscall(SYS_openat, directory, path, flags, 0));
}

// On Arm its return address never reaches the stack.
[[gnu::noipa]] void leaf(volatile int* nowhere) {
    *nowhere = 1;
}

[[gnu::noipa]] void with_varying_frame(int size) {
    auto* room = static_cast<volatile char*>(__builtin_alloca(size));
    room[0] = 1;
    leaf(nullptr);
    sink = static_cast<unsigned char>(room[0]);
}

[[gnu::noipa]] void outer(int /*signal*/) {
    with_varying_frame(sink + 100);
    sink = 2;
}

[[gnu::noipa]] void raises() {
    std::raise(SIGUSR1);
    sink = 3;
}

[[gnu::noipa]] void* returns_variable() {
    return returned;
}
}

int main(int count, char** words) {
    const std::string_view which = count > 1 ? words[1] : "";
    struct sigaction action{};
    action.sa_sigaction = print_interrupted_stack;
    action.sa_flags = SA_SIGINFO;
    ::sigaction(SIGSEGV, &action, nullptr);
    handle(SIGUSR1, outer);
    has_all_registers = which != "blocked";
    if (which == "variable") {
        returned = static_cast<void*>(words);
        const auto* code = reinterpret_cast<const char*>(&returns_variable);
        const auto found = target::variable_returned_by({code, 36}, reinterpret_cast<target::Address>(code));
        fmt::print("found: {}\n", found == reinterpret_cast<target::Address>(&returned));
    } else if (which == "thread") {
        std::thread(outer, 0).join();
    } else if (which == "signal") {
        raises();
    } else {
        outer(0);
    }
    return 0;
}
