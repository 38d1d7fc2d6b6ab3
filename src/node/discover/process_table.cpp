#include "node/discover/process_table.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "model/sighting.hpp"
#include "node/discover/innermost.hpp"
#include "node/discover/late_ranks.hpp"
#include "node/procfs/process_dir.hpp"
#include "node/procfs/task.hpp"
#include "node/target/present_environment.hpp"

namespace ranktop::discover {
namespace {

// A kept descriptor makes a refresh three times cheaper, but the sampler needs descriptors too.
constexpr int max_kept_descriptor = 512;

constexpr std::array communication_libraries{"/libmpi",  "/libtorch", "/libnccl",
                                             "/librccl", "/libgloo",  "/jaxlib/"};

std::string path_of(int pid, std::string_view file = {}) {
    return "/proc/" + std::to_string(pid).append(file);
}

bool belongs_to(int pid, uid_t user) {
    struct stat status{};
    return user == 0 || (::stat(path_of(pid).c_str(), &status) == 0 && status.st_uid == user);
}

std::optional<procfs::Stat> read_stat(const Fd& file) {
    return procfs::parse_stat(procfs::reread(file));
}

struct StartUp {
    std::vector<std::string> arguments;
    std::string executable;
    Environment environment;
};

StartUp read_start_up(ProcessId id) {
    const auto directory = procfs::ProcessDir::open(id.pid);
    if (!directory) return {};
    StartUp start_up{.arguments = directory->arguments().value_or(std::vector<std::string>{}),
                     .environment = Environment(directory->read("environ").value_or(""))};
    if (start_up.environment.empty() && !start_up.arguments.empty())
        start_up.environment = target::present_environment(id);
    // `mpirun` is a link to one maker's launcher.
    if (const auto program = launch::recognise_program(start_up.arguments);
        program.role == launch::Role::launcher && program.launcher.empty()) {
        start_up.executable = read_link("exe", directory->descriptor()).value_or("");
    }
    return start_up;
}

void apply(StartUp start_up, HostProcess& process) {
    process.arguments = std::move(start_up.arguments);
    // A zombie, or one that is stuck, has only its name to give.
    process.program = launch::recognise_program(process.arguments.empty() ? std::vector{process.stat.name}
                                                                          : process.arguments);
    if (!start_up.executable.empty())
        process.program.launcher = launch::recognise_program(std::array{start_up.executable}).launcher;
    process.environment = std::move(start_up.environment);
    process.ours = process.environment.has(own_process_variable);
    process.claims = launch::read_claims(process.environment);
}

bool maps_a_communication_library(int pid) {
    const auto directory = procfs::ProcessDir::open(pid);
    const auto maps = directory ? directory->read("maps").value_or("") : "";
    return std::ranges::any_of(communication_libraries,
                               [&](const char* name) { return maps.contains(name); });
}

}  // namespace

std::vector<const HostProcess*> HostProcess::descendants() const {
    return descendants([](const HostProcess&) { return false; });
}

bool HostProcess::communicates() const {
    if (!seen_to_communicate_) {
        seen_to_communicate_ = GuardedReads::one(guard, [pid = pid()] {
                                   return maps_a_communication_library(pid);
                               }).value_or(false);
    }
    return seen_to_communicate_;
}

bool HostProcess::is_interactive_shell() const {
    return launch::is_interactive_shell(program, arguments);
}

bool HostProcess::reads_a_pipeline() const {
    const auto input = read_link(path_of(pid(), "/fd/0")).value_or("");
    return parent != nullptr && input.starts_with("pipe:") &&
           input != read_link(path_of(parent->pid(), "/fd/0")).value_or("");
}

void ProcessTable::refresh(uid_t user, const std::vector<int>& also) {
    auto previous = std::exchange(processes_, {});
    auto previous_kernel_threads = std::exchange(kernel_threads_, {});
    std::vector<int> parents;
    for (const int pid : list_numbered("/proc").value_or(std::vector<int>{})) {
        if (kernel_threads_.insert(previous_kernel_threads.extract(pid)).inserted) continue;
        if (!belongs_to(pid, user) && std::ranges::count(also, pid) == 0) continue;
        if (const auto* process = update(pid, previous)) parents.push_back(process->stat.parent);
    }
    // Another user's process matters only as the parent of ranks, as slurmstepd is.
    for (const int pid : parents) {
        if (pid > 0 && !processes_.contains(pid) && !kernel_threads_.contains(pid)) update(pid, previous);
    }
    read_new_processes();
    link();
    for (auto& [pid, process] : processes_) {
        if (process.parent == nullptr) resolve_claims(process);
    }
}

const HostProcess* ProcessTable::find(int pid) const {
    const auto found = processes_.find(pid);
    return found == processes_.end() ? nullptr : &found->second;
}

HostProcess* ProcessTable::update(int pid, std::map<int, HostProcess>& previous) {
    auto known = previous.extract(pid);
    Fd file = known ? std::move(known.mapped().stat_file_) : Fd();
    auto stat = file ? read_stat(file) : std::nullopt;
    if (!stat) {
        file = Fd::open(path_of(pid, "/stat")).value_or(Fd());
        stat = read_stat(file);
    }
    if (!stat) return nullptr;
    if (stat->is_kernel_thread()) {
        kernel_threads_.insert(pid);
        return nullptr;
    }

    // A zombie has lost its arguments and variables; in the middle of an exec they are not there yet.
    const auto still_describes = [&](const HostProcess& old) {
        if (old.stat.start_time != stat->start_time) return false;
        if (stat->state() == State::zombie || old.guard.is_stuck()) return true;
        return old.stat.image == stat->image &&
               old.stat.forked_without_exec() == stat->forked_without_exec() && old.stat.name == stat->name &&
               !old.arguments.empty();
    };
    const bool unchanged = known && still_describes(known.mapped());
    auto& process = unchanged ? processes_.insert(std::move(known)).position->second : processes_[pid];
    process.stat = std::move(*stat);
    if (file.get() <= std::min(max_kept_descriptor, procfs::descriptor_budget() / 2))
        process.stat_file_ = std::move(file);
    return &process;
}

void ProcessTable::read_new_processes() {
    GuardedReads reads;
    std::vector<std::pair<HostProcess*, std::shared_ptr<GuardedReads::Answer<StartUp>>>> answers;
    for (auto& [pid, process] : processes_) {
        if (!process.resolved_)
            answers.emplace_back(
                &process, reads.add(process.guard, [id = process.stat.id()] { return read_start_up(id); }));
    }
    if (answers.empty()) return;
    reads.wait();
    for (auto& [process, answer] : answers)
        apply(answer->get() == nullptr ? StartUp{} : std::move(*answer->get()), *process);
}

void ProcessTable::link() {
    for (auto& [pid, process] : processes_) {
        process.parent = nullptr;
        process.children.clear();
    }
    for (auto& [pid, process] : processes_) {
        const auto parent = processes_.find(process.stat.parent);
        if (parent == processes_.end()) continue;
        // Pids that were reused while we read could otherwise close a cycle.
        const HostProcess* ancestor = &parent->second;
        while (ancestor != nullptr && ancestor != &process) ancestor = ancestor->parent;
        if (ancestor != nullptr) continue;
        process.parent = &parent->second;
        parent->second.children.push_back(&process);
    }
}

void ProcessTable::resolve_claims(HostProcess& process) {
    // Once, while the ancestors that tell which launcher is innermost are still there.
    if (!std::exchange(process.resolved_, true)) process.claims = order_claims(process);
    const auto* parent = process.parent;
    if (parent != nullptr && (parent->late_rank || parent->below_late_rank_)) {
        process.below_late_rank_ = true;
        process.claims = parent->claims;
    } else if (may_be_late_rank(process)) {
        look_for_late_claim(process);
    }
    for (const auto* child : process.children) resolve_claims(processes_.at(child->pid()));
}

// Most such processes are plain workers, so the looks get rarer the longer we have known one.
void ProcessTable::look_for_late_claim(HostProcess& process) {
    const auto now = Clock::now();
    if (now < process.next_look_ || process.stat.state() == State::zombie) return;
    if (!process.first_look_) process.first_look_ = now;
    process.next_look_ = now + (now - *process.first_look_) / 4;
    auto claim = late_claim(process);
    if (!claim) return;
    if (std::exchange(process.late_rank, true)) process.claims.erase(process.claims.begin());
    process.claims.insert(process.claims.begin(), std::move(*claim));
}

}  // namespace ranktop::discover
