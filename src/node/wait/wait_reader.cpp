#include "node/wait/wait_reader.hpp"

#include <linux/futex.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <cmath>
#include <ctime>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "node/procfs/task.hpp"
#include "node/procfs/tcp_table.hpp"
#include "node/target/c_string.hpp"
#include "node/wait/holders.hpp"
#include "node/wait/system_calls.hpp"

namespace ranktop::wait {
namespace {

using Kind = Wait::Kind;
using target::Address;

enum class Direction { in, out };

/// Reads the arguments of one thread's system call.
class CallReader {
public:
    CallReader(const procfs::ProcessDir& process, target::Memory& memory, WaitReader::Known& known, int tid,
               const SystemCall& call)
        : process_(process), memory_(memory), known_(known), tid_(tid), call_(call) {}

    Wait wait() {
        switch (call_.action) {
            case Action::read: return transfer(number(0), Direction::in);
            case Action::write: return transfer(number(0), Direction::out);
            case Action::open:
            case Action::open_at: return {.kind = Kind::open, .subject = file()};
            case Action::lock_file: return {.kind = Kind::file_lock, .subject = file(), .pid = holder()};
            case Action::accept: return {.kind = Kind::accept, .subject = socket_at(number(0)).name};
            case Action::connect: return {.kind = Kind::connect, .subject = destination()};
            case Action::wait_pid: return {.kind = Kind::child, .pid = awaited_child(process_, number(0))};
            case Action::wait_id:
                return {.kind = Kind::child,
                        .pid = awaited_child(process_, number(0) == P_PID ? number(1) : 0)};
            case Action::sleep: return {.kind = Kind::sleep, .seconds = seconds_at(call_.arguments[0])};
            case Action::sleep_on_clock: return sleep_on_clock();
            case Action::select: return select(1e-6);
            case Action::select_nanoseconds: return select(1e-9);
            case Action::poll: return poll();
            case Action::poll_many: return {.kind = Kind::poll};
            case Action::futex: return {.kind = Kind::lock, .pid = mutex_owner()};
            case Action::await_signal: return {.kind = Kind::signal};
            case Action::resume: return resumed();
            default: break;
        }
        auto name = call_.name.empty() ? fmt::format("number {}", call_.number) : std::string(call_.name);
        const auto on_file = file();
        return {.kind = Kind::call, .subject = on_file.empty() ? std::move(name) : name + " on " + on_file};
    }

    /// The file that the call is about, if any.
    std::string file() {
        switch (call_.action) {
            case Action::read:
            case Action::write:
            case Action::use_file:
            case Action::lock_file: return path_of(number(0));
            case Action::open:
            case Action::use_path: return path_at(AT_FDCWD, call_.arguments[0]);
            case Action::open_at:
            case Action::use_path_at: return path_at(number(0), call_.arguments[1]);
            default: return {};
        }
    }

private:
    [[nodiscard]] int number(std::size_t argument) const {
        return static_cast<int>(call_.arguments[argument]);
    }

    [[nodiscard]] std::string link_of(int descriptor) const {
        const auto name = descriptor == AT_FDCWD ? "cwd" : fmt::format("fd/{}", descriptor);
        return read_link(fmt::format("task/{}/{}", tid_, name), process_.descriptor()).value_or("");
    }

    [[nodiscard]] std::string path_of(int descriptor) const {
        auto link = link_of(descriptor);
        return link.starts_with('/') ? link : "";
    }

    std::string path_at(int folder, Address address) {
        const auto path = target::read_c_string(memory_, address, PATH_MAX);
        if (!path || path->starts_with('/')) return path.value_or("");
        return path->empty() ? path_of(folder) : path_of(folder) + '/' + *path;
    }

    NamedSocket socket_at(int descriptor) {
        const auto inode = procfs::socket_inode(link_of(descriptor));
        return inode ? known_.sockets.name_of(process_, descriptor, *inode) : NamedSocket{};
    }

    Wait transfer(int descriptor, Direction direction) {
        const bool in = direction == Direction::in;
        const auto link = link_of(descriptor);
        const auto socket = socket_at(descriptor);
        // A launcher may feed stdin through a local socket, but a TCP socket there only took the free number.
        if (in && descriptor == STDIN_FILENO && socket.name.empty()) return {.kind = Kind::stdin_read};
        if (socket.listening) return {.kind = Kind::accept, .subject = socket.name};
        if (procfs::socket_inode(link))
            return {.kind = in ? Kind::socket_read : Kind::socket_write, .subject = socket.name};
        auto name = path_of(descriptor);
        // A named pipe shows only its path, and asking its file system for more could hang.
        if (!link.starts_with("pipe:") && !kernel_function().contains("pipe")) {
            return {.kind = in ? Kind::file_read : Kind::file_write, .subject = link};
        }
        if (name.empty() && descriptor == STDOUT_FILENO) name = "stdout";
        if (name.empty() && descriptor == STDERR_FILENO) name = "stderr";
        return {.kind = in ? Kind::pipe_read : Kind::pipe_write, .subject = std::move(name)};
    }

    [[nodiscard]] std::optional<int> holder() const {
        return lock_holder(read_file("/proc/locks", std::size_t{16} << 20).value_or(""), process_.pid());
    }

    /// glibc's waiters for a mutex expect its first word to be 2, and the holder's id follows.
    std::optional<int> mutex_owner() {
        struct Mutex {
            int lock, count, owner, users, kind;
        };
        constexpr int contended = 2;
        constexpr int max_pid = 1 << 22;
        constexpr int all_kind_bits = 0x3ff;
        if ((number(1) & FUTEX_CMD_MASK) != FUTEX_WAIT || number(2) != contended) return std::nullopt;
        const auto mutex = memory_.get<Mutex>(call_.arguments[0]);
        const bool is_mutex = mutex && mutex->lock == contended && mutex->owner > 0 &&
                              mutex->owner <= max_pid && mutex->users > 0 && mutex->users < max_pid &&
                              (mutex->kind & ~all_kind_bits) == 0;
        if (!is_mutex || procfs::inner_id(process_, process_.pid()) != process_.pid()) return std::nullopt;
        return mutex->owner;
    }

    std::string destination() {
        const auto address = memory_.get<sockaddr_in6>(call_.arguments[1]);
        if (!address) return {};
        const auto text = procfs::address_text(reinterpret_cast<const sockaddr&>(*address));
        return text.empty() ? "" : endpoint_text(text, ntohs(address->sin6_port));
    }

    /// A timespec or a timeval, by the size of its fraction.
    std::optional<double> seconds_at(Address address, double fraction = 1e-9) {
        const auto time = memory_.get<timespec>(address);
        if (!time || time->tv_sec < 0 || time->tv_nsec < 0) return std::nullopt;
        return static_cast<double>(time->tv_sec) + static_cast<double>(time->tv_nsec) * fraction;
    }

    bool shares_our_clocks() {
        auto& known = known_.shares_our_clocks;
        if (!known)
            known = read_link("ns/time", process_.descriptor()).value_or("") ==
                    read_link("/proc/self/ns/time").value_or("");
        return *known;
    }

    Wait sleep_on_clock() {
        const auto seconds = seconds_at(call_.arguments[2]);
        if ((number(1) & TIMER_ABSTIME) == 0) return {.kind = Kind::sleep, .seconds = seconds};
        // Only the system's clocks read the same for us, and only in the same time namespace.
        timespec now{};
        const bool shared_clock =
            (number(0) == CLOCK_REALTIME || number(0) == CLOCK_MONOTONIC || number(0) == CLOCK_BOOTTIME) &&
            shares_our_clocks();
        if (!seconds || !shared_clock || ::clock_gettime(number(0), &now) != 0) return {.kind = Kind::sleep};
        const double left =
            *seconds - static_cast<double>(now.tv_sec) - static_cast<double>(now.tv_nsec) * 1e-9;
        return {.kind = Kind::sleep, .seconds_left = left};
    }

    // Python sleeps with select before 3.11, and waits so for a terminal's input.
    Wait select(double fraction) {
        if (number(0) == 0) return {.kind = Kind::sleep, .seconds = seconds_at(call_.arguments[4], fraction)};
        if (number(0) < 0 || number(0) >= 64) return {.kind = Kind::poll};
        const auto watched = [&](std::size_t argument) {
            return memory_.pointer(call_.arguments[argument]) & ((1ULL << number(0)) - 1);
        };
        const auto in = watched(1);
        const auto out = watched(2);
        if (std::popcount(in) + std::popcount(out) != 1) return {.kind = Kind::poll};
        return transfer(std::countr_zero(in | out), in != 0 ? Direction::in : Direction::out);
    }

    // Python waits so on a socket that has a timeout.
    Wait poll() {
        if (number(1) == 0) return {.kind = Kind::sleep};
        const auto only = number(1) == 1 ? memory_.get<pollfd>(call_.arguments[0]) : std::nullopt;
        if (!only || link_of(only->fd).starts_with("anon_inode")) return {.kind = Kind::poll};
        return transfer(only->fd, (only->events & POLLIN) != 0 ? Direction::in : Direction::out);
    }

    Wait resumed() {
        const auto function = kernel_function();
        if (function.contains("nanosleep")) return {.kind = Kind::sleep};
        if (function.contains("futex")) return {.kind = Kind::lock, .pid = mutex_owner()};
        return function.contains("poll") ? poll() : Wait{.kind = Kind::call};
    }

    [[nodiscard]] std::string kernel_function() const {
        return process_.read(fmt::format("task/{}/wchan", tid_)).value_or("");
    }

    const procfs::ProcessDir& process_;
    target::PageCache memory_;
    WaitReader::Known& known_;
    int tid_;
    const SystemCall& call_;
};

std::string read_task_file(const procfs::ProcessDir& process, int tid, std::string_view name) {
    const auto file = Fd::open(fmt::format("task/{}/{}", tid, name), O_RDONLY, process.descriptor());
    return file ? procfs::reread(*file) : "";
}

std::optional<Wait> wait_of(const procfs::ProcessDir& process, target::Memory& memory,
                            WaitReader::Known& known, int tid) {
    const auto stat = procfs::parse_stat(read_task_file(process, tid, "stat"));
    if (!stat || stat->state() == State::running || stat->state() == State::zombie) return std::nullopt;
    if (stat->state_letter == 'T') return Wait{.kind = Kind::stopped};
    if (stat->state_letter == 't') {
        const auto tracer =
            parse_number<int>(procfs::status_field(read_task_file(process, tid, "status"), "TracerPid"));
        return Wait{.kind = Kind::debugger, .pid = tracer > 0 ? tracer : std::nullopt};
    }
    const auto text = read_task_file(process, tid, "syscall");
    const auto call = parse_system_call(text);
    if (!call) return stat->state() == State::disk ? std::optional(Wait{.kind = Kind::disk}) : std::nullopt;

    CallReader reader(process, memory, known, tid, *call);
    auto wait =
        stat->state() == State::disk ? Wait{.kind = Kind::disk, .subject = reader.file()} : reader.wait();
    // What the arguments point to is only theirs while the thread is still in the call.
    const bool read_arguments = !wait.subject.empty() || wait.seconds;
    if (read_arguments && read_task_file(process, tid, "syscall") != text) return std::nullopt;
    return wait;
}

}  // namespace

void WaitReader::explain(const procfs::ProcessDir& process, target::Memory& memory, std::span<Thread> threads,
                         std::span<const int> rested) {
    const auto earlier = std::exchange(lasting_, {});
    for (auto& thread : threads) {
        if (!thread.tid) continue;
        const auto old =
            std::ranges::binary_search(rested, *thread.tid) ? earlier.find(*thread.tid) : earlier.end();
        auto& wait = thread.wait;
        wait = old != earlier.end() ? old->second.wait : wait_of(process, memory, known_, *thread.tid);
        const auto now = Clock::now();
        const auto read_at = old != earlier.end() ? old->second.read_at : now;
        if (!wait || (wait->kind != Kind::sleep && wait->kind != Kind::poll && wait->kind != Kind::signal))
            continue;
        lasting_[*thread.tid] = {*wait, read_at};
        if (wait->seconds_left)
            wait.edit().seconds_left =
                std::max(1.0, std::ceil(*wait->seconds_left - to_seconds(now - read_at)));
    }
}

}  // namespace ranktop::wait
