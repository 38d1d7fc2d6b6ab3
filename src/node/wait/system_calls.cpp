#include "node/wait/system_calls.hpp"

#include <sys/syscall.h>

#include <algorithm>

#include "node/procfs/task.hpp"

namespace ranktop::wait {
namespace {

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are names.
#define CALL(name, action)                \
    SystemCall {                          \
        SYS_##name, Action::action, #name \
    }

// clang-format off
constexpr std::array known_calls{
    CALL(read, read), CALL(readv, read), CALL(pread64, read), CALL(preadv, read), CALL(recvfrom, read),
    CALL(recvmsg, read), CALL(recvmmsg, read), CALL(write, write), CALL(writev, write), CALL(pwrite64, write),
    CALL(pwritev, write), CALL(sendto, write), CALL(sendmsg, write), CALL(sendmmsg, write), CALL(sendfile, write),
    CALL(fsync, use_file), CALL(fdatasync, use_file), CALL(fstat, use_file), CALL(getdents64, use_file),
    CALL(ftruncate, use_file), CALL(fallocate, use_file), CALL(ioctl, use_file), CALL(close, use_file),
    CALL(openat, open_at), CALL(newfstatat, use_path_at), CALL(statx, use_path_at), CALL(faccessat, use_path_at),
    CALL(mkdirat, use_path_at), CALL(unlinkat, use_path_at), CALL(renameat2, use_path_at), CALL(statfs, use_path),
    CALL(flock, lock_file), CALL(fcntl, lock_file), CALL(accept, accept), CALL(accept4, accept),
    CALL(connect, connect), CALL(wait4, wait_pid), CALL(waitid, wait_id), CALL(nanosleep, sleep),
    CALL(clock_nanosleep, sleep_on_clock), CALL(pselect6, select_nanoseconds), CALL(ppoll, poll),
    CALL(epoll_pwait, poll_many), CALL(futex, futex), CALL(rt_sigsuspend, await_signal),
    CALL(rt_sigtimedwait, await_signal), CALL(restart_syscall, resume), CALL(semop, other), CALL(semtimedop, other),
    CALL(msgrcv, other), CALL(io_getevents, other), CALL(clone, other),
#ifdef SYS_open  // Newer processors have only the forms above.
    CALL(open, open), CALL(stat, use_path), CALL(lstat, use_path), CALL(access, use_path), CALL(mkdir, use_path),
    CALL(unlink, use_path), CALL(rename, use_path), CALL(select, select), CALL(poll, poll),
    CALL(epoll_wait, poll_many), CALL(pause, await_signal),
#endif
};

// clang-format on

#undef CALL

}  // namespace

std::optional<SystemCall> parse_system_call(std::string_view text) {
    const auto blocked = procfs::parse_blocked_call(text);
    if (!blocked || blocked->number < 0) return std::nullopt;
    const auto* known = std::ranges::find(known_calls, blocked->number, &SystemCall::number);
    auto call = known == known_calls.end() ? SystemCall{.number = blocked->number} : *known;
    call.arguments = blocked->arguments;
    return call;
}

}  // namespace ranktop::wait
