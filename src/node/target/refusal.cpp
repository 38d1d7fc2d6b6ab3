#include "node/target/refusal.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "base/text.hpp"
#include "node/procfs/task.hpp"

namespace ranktop::target {

AccessFacts access_facts(const procfs::ProcessDir& process) {
    AccessFacts facts{.our_user = ::geteuid(), .its_user = ::geteuid()};
    const auto status = process.read("status").value_or("");
    if (const auto users = split_words(procfs::status_field(status, "Uid")); !users.empty())
        facts.its_user = parse_number<unsigned>(users.front()).value_or(facts.our_user);
    // The kernel gives the files of a process that is not dumpable to root.
    struct stat memory{};
    if (::fstatat(process.descriptor(), "mem", &memory, 0) == 0)
        facts.dumpable = memory.st_uid == facts.its_user;
    facts.ptrace_scope =
        parse_number<int>(trim(read_file("/proc/sys/kernel/yama/ptrace_scope", 64).value_or("")));
    return facts;
}

Error explain_refusal(const AccessFacts& facts) {
    const auto refusal = [](const std::string& reason, std::string remedy) {
        return Error{.cause = "may not be read: " + reason, .remedy = std::move(remedy), .code = EPERM};
    };
    if (facts.ptrace_scope == 3)
        return refusal("kernel.yama.ptrace_scope is 3, which bars even root",
                       "an administrator must set it to 0 in /etc/sysctl.d and reboot the host");
    if (facts.our_user != 0) {
        if (facts.its_user != facts.our_user)
            return refusal("it belongs to another user (uid " + std::to_string(facts.its_user) + ")",
                           "run ranktop as that user, or use --sudo");
        if (!facts.dumpable)
            return refusal("it is not dumpable, as after a setuid program or prctl(PR_SET_DUMPABLE, 0)",
                           "use --sudo, or have the job call prctl(PR_SET_DUMPABLE, 1)");
        if (facts.ptrace_scope == 2)
            return refusal("kernel.yama.ptrace_scope is 2, which admits only root",
                           "use --sudo, or run 'sudo sysctl kernel.yama.ptrace_scope=0' on that host");
        if (facts.ptrace_scope == 1)
            return refusal("kernel.yama.ptrace_scope is 1, which admits only its ancestors",
                           "start the job as 'ranktop run -- COMMAND' (after mpirun or srun); with root, use "
                           "--sudo, or run 'sudo sysctl kernel.yama.ptrace_scope=0' on that host");
    }
    return refusal(
        "a container, a different group or a security module forbids ptrace",
        "run ranktop with CAP_SYS_PTRACE (docker run --cap-add SYS_PTRACE), or as the job was run");
}

}  // namespace ranktop::target
