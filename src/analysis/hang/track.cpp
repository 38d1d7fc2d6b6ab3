#include "analysis/hang/track.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

namespace ranktop::hang {
namespace {

/// Lists seldom change between looks, so the item is first sought where it was.
template <typename Item, typename Key, typename Projection>
const Item* find_near(const std::vector<Item>& items, std::size_t hint, const Key& key, Projection key_of) {
    if (hint < items.size() && std::invoke(key_of, items[hint]) == key) return &items[hint];
    const auto found = std::ranges::find(items, key, key_of);
    return found == items.end() ? nullptr : &*found;
}

const ProcessUsage* usage_of(const Usage* family, const Process& process, std::size_t hint) {
    if (family == nullptr || !process.pid) return nullptr;
    return find_near(family->processes, hint, *process.pid, &ProcessUsage::pid);
}

/// For a wait that the stack does not show: in `backward`, or where native frames could not be had.
const PeerWait* wait_by_comm(const Thread& thread, const Site& site, const Comm* comm) {
    static const PeerWait in_torch{PeerWait::Shape::request, "torch", "a collective"};
    static const PeerWait in_mpi{PeerWait::Shape::request, "MPI", "MPI"};
    if (comm == nullptr || site.awaits_gil || !thread.main) return nullptr;
    const auto is_awaited = [](const PendingMessage& message) {
        return message.awaited || !message.collective.empty();
    };
    if (!site.has_native && thread.gil != true && std::ranges::any_of(comm->pending, is_awaited) &&
        (!thread.wait || thread.wait->kind == Wait::Kind::poll))
        return &in_mpi;
    const auto is_open = [](const ProcessGroup& group) { return !group.open.empty(); };
    if (!thread.wait || thread.wait->kind != Wait::Kind::lock || std::ranges::none_of(comm->groups, is_open))
        return nullptr;
    const bool in_torchs_code = runs(thread.stack, "", "c10") || runs(thread.stack, "/torch/autograd/");
    return in_torchs_code ? &in_torch : nullptr;
}

ThreadTrack track_thread(const ProcessTrack& process, std::size_t index, Sites& sites) {
    const Thread& last = process.process().threads[index];
    ThreadTrack track;
    std::optional<double> first_at;
    for (const auto& look : process.looks) {
        const auto* thread = find_near(look.process->threads, index, last.tid, &Thread::tid);
        if (thread == nullptr) continue;
        const Site& site = sites.of(thread->stack);
        const auto* usage = look.usage == nullptr || !last.tid
                                ? nullptr
                                : find_near(look.usage->threads, index, *last.tid, &ThreadUsage::tid);
        track.looks.push_back({look.look, thread, &site,
                               site.wait ? &*site.wait : wait_by_comm(*thread, site, look.comm), usage});
        if (!first_at) first_at = look.at;
        track.seconds = look.at - *first_at;
    }
    // A look that got no stack says nothing. Nor does one that lacks native frames on a line where others
    // have them.
    std::set<std::size_t> read_whole;
    for (const auto& look : track.looks) {
        if (look.site->has_native) read_whole.insert(look.site->python_place);
    }
    const auto says_nothing = [&](const ThreadLook& look) {
        const Site& site = *look.site;
        return site.frame == nullptr ||
               (!site.has_native && !look.thread->gap.empty() && read_whole.contains(site.python_place));
    };
    if (!std::ranges::all_of(track.looks, says_nothing)) std::erase_if(track.looks, says_nothing);
    return track;
}

void track_threads(ProcessTrack& track, Sites& sites) {
    const auto& threads = track.process().threads;
    track.threads.reserve(threads.size());
    for (std::size_t i = 0; i < threads.size(); ++i) track.threads.push_back(track_thread(track, i, sites));
    const auto leading = std::ranges::find_if(track.threads, [](const ThreadTrack& thread) {
        return thread.thread().main || thread.site().frame != nullptr;
    });
    if (leading != track.threads.end()) std::rotate(track.threads.begin(), leading, leading + 1);
}

ProcessTrack track_child(const ProcessTrack& parent, std::size_t index, Sites& sites) {
    const auto pid = parent.process().children[index].pid;
    ProcessTrack track;
    for (const auto& look : parent.looks) {
        if (const auto* child = find_near(look.process->children, index, pid, &Process::pid))
            track.looks.push_back(
                {look.look, look.at, child, look.family, usage_of(look.family, *child, index + 1)});
    }
    track.is_new = track.looks.front().look != parent.looks.front().look;
    track_threads(track, sites);
    return track;
}

/// A rank that was only too slow to read at the very end is judged by the looks before.
const Rank& latest_reading(Looks looks, std::size_t index) {
    const Rank& last = looks.back()->ranks[index];
    const auto is_late = [](const Rank& rank) {
        return rank.process->error && rank.process->error->code == ETIMEDOUT;
    };
    for (std::size_t back = 0; back <= looks.size() / 4 && back < looks.size(); ++back) {
        const auto* rank =
            find_near(looks[looks.size() - 1 - back]->ranks, index, last.number, &Rank::number);
        if (rank != nullptr && !is_late(*rank)) return *rank;
    }
    return last;
}

}  // namespace

const Wait* ThreadTrack::usual_wait() const {
    const Wait* usual = nullptr;
    double most = 0.5;
    for (const auto& look : std::views::reverse(looks)) {
        const auto& wait = look.thread->wait;
        if (!wait || (usual != nullptr && usual->kind == wait->kind)) continue;
        const double its = share([&](const ThreadLook& other) {
            return other.thread->wait && other.thread->wait->kind == wait->kind;
        });
        if (its < most || (usual != nullptr && its == most)) continue;
        most = its;
        usual = &*wait;
    }
    return usual;
}

double seconds_between(const Snapshot& earlier, const Snapshot& later) {
    using std::chrono::floor;
    using std::chrono::milliseconds;
    return to_seconds(floor<milliseconds>(later.taken_at) - floor<milliseconds>(earlier.taken_at));
}

ProcessTrack track_rank(Looks looks, std::size_t index, Sites& sites) {
    const Rank& last = latest_reading(looks, index);
    ProcessTrack track;
    track.looks.reserve(looks.size());
    for (std::size_t i = 0; i < looks.size(); ++i) {
        const auto* rank = find_near(looks[i]->ranks, index, last.number, &Rank::number);
        if (rank == nullptr || rank->process->pid != last.process->pid) {
            track.is_new |=
                rank != nullptr && rank->process->state != State::unreachable && track.looks.empty();
            continue;
        }
        const Usage* usage = rank->usage.get();
        // The two clocks cannot be mixed, and a look that failed says nothing of one that did not.
        if ((usage == nullptr && last.usage) || (rank->process->error && !last.process->error)) continue;
        const double at = last.usage ? static_cast<double>(usage->at_ms) / 1000
                                     : seconds_between(*looks.front(), *looks[i]);
        if (last.usage && !track.looks.empty() && track.looks.back().at == at) track.looks.pop_back();
        track.looks.push_back(
            {i, at, rank->process.get(), usage, usage_of(usage, *rank->process, 0), rank->comm.get()});
    }
    track_threads(track, sites);
    for (std::size_t i = 0; i < last.process->children.size(); ++i)
        track.children.push_back(track_child(track, i, sites));
    return track;
}

std::optional<long> number_named(const Thread& thread, std::string_view name) {
    for (const auto& variable : std::views::reverse(thread.variables)) {
        if (variable.name != name) continue;
        const auto number = variable.number;
        if (number && std::abs(*number) < 1e15 && *number == std::floor(*number))
            return static_cast<long>(*number);
    }
    return std::nullopt;
}

}  // namespace ranktop::hang
