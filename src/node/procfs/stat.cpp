#include "node/procfs/stat.hpp"

#include <array>
#include <bit>

#include "base/text.hpp"

namespace ranktop::procfs {
namespace {

// Task flags of the kernel; no header exports them.
constexpr std::uint64_t pf_forknoexec = 0x40;
constexpr std::uint64_t pf_kthread = 0x200000;

// Numbered as in proc(5).
enum Field : std::size_t {
    state_field = 3,
    parent_field = 4,
    flags_field = 9,
    minor_faults_field = 10,
    reaped_minor_faults_field = 11,
    major_faults_field = 12,
    user_time_field = 14,
    system_time_field = 15,
    reaped_user_time_field = 16,
    reaped_system_time_field = 17,
    threads_field = 20,
    start_time_field = 22,
    rss_field = 24,
    code_start_field = 26,
    code_end_field = 27,
    stack_start_field = 28,
};

}  // namespace

State Stat::state() const {
    switch (state_letter) {
        case 'R': return State::running;
        case 'D': return State::disk;
        case 'T':
        case 't': return State::stopped;
        case 'Z':
        case 'X': return State::zombie;
        default: return State::sleeping;
    }
}

bool Stat::is_kernel_thread() const {
    return (flags & pf_kthread) != 0;
}

bool Stat::forked_without_exec() const {
    return (flags & pf_forknoexec) != 0;
}

std::optional<Stat> parse_stat(std::string_view text) {
    // The name may itself hold spaces and parentheses.
    const auto open = text.find(" (");
    const auto close = text.rfind(") ");
    if (open == std::string_view::npos || close == std::string_view::npos || close < open + 2)
        return std::nullopt;

    std::array<std::string_view, stack_start_field + 1> fields;
    auto rest = text.substr(close + 2);
    for (std::size_t i = state_field; i < fields.size(); ++i) {
        const auto end = rest.find(' ');
        if (end == 0 || end == std::string_view::npos) return std::nullopt;
        fields[i] = rest.substr(0, end);
        rest.remove_prefix(end + 1);
    }
    const auto number = [&](Field field) { return parse_number<std::uint64_t>(fields[field]).value_or(0); };
    return Stat{
        .pid = parse_number<int>(text.substr(0, open)).value_or(0),
        .name = std::string(text.substr(open + 2, close - open - 2)),
        .state_letter = fields[state_field].front(),
        .parent = static_cast<int>(number(parent_field)),
        .flags = number(flags_field),
        .cpu_ticks = number(user_time_field) + number(system_time_field),
        .user_ticks = number(user_time_field),
        .page_faults = number(minor_faults_field) + number(major_faults_field),
        .major_faults = number(major_faults_field),
        .reaped_ticks = number(reaped_user_time_field) + number(reaped_system_time_field),
        .reaped_faults = number(reaped_minor_faults_field),
        .thread_count = static_cast<int>(number(threads_field)),
        .start_time = number(start_time_field),
        .rss_pages = number(rss_field),
        .image = number(stack_start_field) ^ std::rotl(number(code_start_field), 21) ^
                 std::rotl(number(code_end_field), 42),
    };
}

}  // namespace ranktop::procfs
