#include "node/procfs/task.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <span>

#include "base/text.hpp"

namespace ranktop::procfs {
namespace {

// Numbered as in proc(5).
constexpr std::size_t state_field = 3;
constexpr std::size_t processor_field = 39;
constexpr std::size_t policy_field = 41;

/// The first fields of a line whose separator is one space. A profile reads some at every sample, so this
/// allocates nothing.
template <std::size_t Count>
std::array<std::string_view, Count> first_fields(std::string_view line) {
    std::array<std::string_view, Count> fields;
    for (auto& field : fields) {
        const auto* const end = std::ranges::find_if(line, [](char letter) { return letter <= ' '; });
        field = {line.begin(), end};
        line.remove_prefix(std::min(field.size() + 1, line.size()));
    }
    return fields;
}

std::optional<RunMark> parse_mark(std::span<const std::string_view> numbers) {
    RunMark mark{};
    for (std::size_t i = 0; i < std::min(numbers.size(), mark.size()); ++i)
        mark[i] = parse_number<std::uint64_t>(numbers[i]).value_or(0);
    if (mark == RunMark{}) return std::nullopt;
    return mark;
}

}  // namespace

std::optional<std::uint64_t> cpu_nanoseconds_of(const RunMark& mark) {
    // A mark that is made of context switches has only two numbers.
    return mark.back() != 0 ? std::optional(mark.front()) : std::nullopt;
}

std::optional<BlockedCall> parse_blocked_call(std::string_view text) {
    const auto words = split_words(text);
    const auto number = words.size() >= 3 ? parse_number<long>(words.front()) : std::nullopt;
    if (!number) return std::nullopt;
    const auto value = [&](std::size_t index) {
        return parse_number<std::uint64_t>(words[index].substr(words[index].find('x') + 1), 16).value_or(0);
    };
    BlockedCall call{.number = *number,
                     .stack_pointer = value(words.size() - 2),
                     .program_counter = value(words.size() - 1)};
    for (std::size_t i = 0; i < std::min(call.arguments.size(), words.size() - 3); ++i)
        call.arguments[i] = value(i + 1);
    return call;
}

std::optional<Task> Task::open(const ProcessDir& process, int tid) {
    Task task(process, tid);
    auto schedstat = Fd::open(task.path("schedstat"), O_RDONLY, process.descriptor());
    if (!schedstat && ::faccessat(process.descriptor(), task.path("").c_str(), F_OK, 0) != 0)
        return std::nullopt;
    if (schedstat && schedstat->get() < descriptor_budget()) task.schedstat_ = std::move(*schedstat);
    return task;
}

std::optional<RunMark> Task::run_mark() const {
    const auto schedstat = schedstat_ ? reread(schedstat_) : read("schedstat");
    if (const auto mark = parse_mark(first_fields<RunMark{}.size()>(schedstat))) return mark;
    const auto status = process_->read(path("status")).value_or("");
    return parse_mark(std::array{status_field(status, "voluntary_ctxt_switches"),
                                 status_field(status, "nonvoluntary_ctxt_switches")});
}

std::optional<BlockedCall> Task::blocked_call() const {
    return parse_blocked_call(read("syscall"));
}

Placement Task::placement() const {
    if (!stat_ && schedstat_) {
        auto file = Fd::open(path("stat"), O_RDONLY, process_->descriptor());
        if (file && file->get() < descriptor_budget()) stat_ = std::move(*file);
    }
    const auto stat = stat_ ? reread(stat_) : read("stat");
    const auto name_end = stat.rfind(") ");
    if (name_end == std::string::npos) return {};
    const auto fields =
        first_fields<policy_field - state_field + 1>(std::string_view(stat).substr(name_end + 2));
    if (fields.front().empty()) return {};
    Placement place{.state = fields.front().front()};
    const auto policy = parse_number<int>(fields.back());
    if (policy == SCHED_OTHER || policy == SCHED_BATCH || policy == SCHED_IDLE)
        place.cpu = parse_number<int>(fields[processor_field - state_field]);
    return place;
}

std::string Task::name() const {
    return std::string(trim(read("comm")));
}

std::string Task::path(std::string_view name) const {
    return ("task/" + std::to_string(tid_) + "/").append(name);
}

std::string Task::read(std::string_view name) const {
    const auto file = Fd::open(path(name), O_RDONLY, process_->descriptor());
    return file ? reread(*file) : std::string{};
}

int inner_id(const ProcessDir& process, int tid) {
    const auto status = process.read("task/" + std::to_string(tid) + "/status").value_or("");
    const auto ids = split_words(status_field(status, "NSpid"));
    return ids.empty() ? tid : parse_number<int>(ids.back()).value_or(tid);
}

std::string_view status_field(std::string_view status, std::string_view key) {
    for (const auto line : split(status, '\n')) {
        if (line.starts_with(key) && line.substr(key.size()).starts_with(':'))
            return trim(line.substr(key.size() + 1));
    }
    return {};
}

std::string reread(const Fd& file) {
    std::array<char, 2048> buffer;
    const ssize_t size = ::pread(file.get(), buffer.data(), buffer.size(), 0);
    return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

int descriptor_budget() {
    rlimit limit{};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    return static_cast<int>(std::min<rlim_t>(limit.rlim_cur / 2, 4000));
}

void reserve_descriptors() {
    if (const auto any = Fd::open("/", O_PATH))
        Fd(::fcntl(any->get(), F_DUPFD_CLOEXEC, descriptor_budget())).close();
}

}  // namespace ranktop::procfs
