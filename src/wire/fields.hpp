#pragma once

#include "wire/field_list.hpp"
#include "wire/messages.hpp"

namespace ranktop::wire {

using Source = std::pair<SourcePlace, SourceLine>;

RANKTOP_FIELDS(Error, cause, remedy, code)
RANKTOP_FIELDS(Frame, kind, function, qualified_name, file, line, library, offset)
RANKTOP_FIELDS(Wait, kind, subject, pid, seconds, seconds_left)
RANKTOP_FIELDS(Variable, frame, scope, name, type, value, number)
RANKTOP_FIELDS(AsyncTask, name, stack, gap)
RANKTOP_FIELDS(Extras, native, locals, strings, tasks, usage, evidence)
RANKTOP_FIELDS(Thread, tid, name, main, gil, stack, gap, wait, variables, digest)
RANKTOP_FIELDS(Raised, type, message, stack, uncaught)
RANKTOP_FIELDS(Process, pid, state, error, rss_bytes, command, python_version, threads, children, tasks,
               raised)
RANKTOP_FIELDS(SourcePlace, file, line)
RANKTOP_FIELDS(SourceLine, text, edited, blocks, loop)
RANKTOP_FIELDS(Source, place, line)
RANKTOP_FIELDS(HostIdentity, name, machine, addresses)
RANKTOP_FIELDS(RankSet::Range, first, last)
RANKTOP_FIELDS(RankPid, rank, pid)
RANKTOP_FIELDS(RankHost, rank, host)
RANKTOP_FIELDS(Leads, hosts, peers, candidates)
RANKTOP_FIELDS(Sighting, keys, outer_keys, launcher, weak, names_launcher, size, local_size,
               numbered_by_count, started, commands, launcher_pids, allocation, slurm_job, array_task, ranks,
               wrappers, rankfile, placement, leads, is_starting)
RANKTOP_FIELDS(Request, sequence, keys, pids, pid_machine, ranks, accept_inner, for_sudo_user, want_leads,
               want_source, may_stop, extras, budget_ms, want_stacks, host_pids, profile, probe)

RANKTOP_LAST_VALUE(State, unreachable)
RANKTOP_LAST_VALUE(Scope, module)
RANKTOP_LAST_VALUE(Wait::Kind, call)
RANKTOP_LAST_VALUE(FrameKind, native)

}  // namespace ranktop::wire
