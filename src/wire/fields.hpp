#pragma once

#include <tuple>

#include "wire/messages.hpp"

// The members of each record that crosses the wire. A structured binding must name them all, so a member that
// is added to the model and forgotten here does not compile.
namespace ranktop::wire {

template <typename Record, typename Wanted>
concept Is = std::same_as<std::remove_const_t<Record>, Wanted>;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and declarators.
#define RANKTOP_FIELDS(Type, ...)        \
    auto fields(Is<Type> auto& record) { \
        auto& [__VA_ARGS__] = record;    \
        return std::tie(__VA_ARGS__);    \
    }
// NOLINTEND(bugprone-macro-parentheses)

using Source = std::pair<SourcePlace, SourceLine>;

RANKTOP_FIELDS(Error, cause, remedy, code)
RANKTOP_FIELDS(Frame, kind, function, qualified_name, file, line, library, offset)
RANKTOP_FIELDS(Wait, kind, subject, pid, seconds, seconds_left)
RANKTOP_FIELDS(Variable, frame, scope, name, type, value, number)
RANKTOP_FIELDS(AsyncTask, name, stack, gap)
RANKTOP_FIELDS(Extras, native, locals, strings, tasks)
RANKTOP_FIELDS(Thread, tid, name, main, gil, stack, gap, wait, variables)
RANKTOP_FIELDS(Process, pid, state, error, rss_bytes, command, python_version, threads, children, tasks)
RANKTOP_FIELDS(SourcePlace, file, line)
RANKTOP_FIELDS(SourceLine, text, edited)
RANKTOP_FIELDS(Source, place, line)
RANKTOP_FIELDS(HostIdentity, name, machine, addresses)
RANKTOP_FIELDS(RankSet::Range, first, last)
RANKTOP_FIELDS(RankPid, rank, pid)
RANKTOP_FIELDS(RankHost, rank, host)
RANKTOP_FIELDS(Leads, hosts, peers, candidates)
RANKTOP_FIELDS(Sighting, keys, outer_keys, launcher, weak, names_launcher, size, local_size,
               numbered_by_count, started, commands, launcher_pids, allocation, slurm_job, ranks, wrappers,
               rankfile, placement, leads)
RANKTOP_FIELDS(Request, sequence, keys, pids, pid_machine, ranks, accept_inner, for_sudo_user, want_leads,
               want_source, may_stop, extras, budget_ms)

#undef RANKTOP_FIELDS

/// The highest valid value of each enumeration.
constexpr State last_value(State /*tag*/) {
    return State::unreachable;
}
constexpr Scope last_value(Scope /*tag*/) {
    return Scope::module;
}
constexpr Wait::Kind last_value(Wait::Kind /*tag*/) {
    return Wait::Kind::call;
}
constexpr FrameKind last_value(FrameKind /*tag*/) {
    return FrameKind::native;
}

}  // namespace ranktop::wire
