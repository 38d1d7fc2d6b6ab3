#include "analysis/hang/track.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "model/packed_ranks.hpp"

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
    return site.in_torchs_code ? &in_torch : nullptr;
}

/// A look that got no stack says nothing. Nor does one that lacks native frames on a line where others have
/// them.
void drop_silent_looks(ThreadTrack& track) {
    const auto says_nothing = [&](const ThreadLook& look) {
        const auto was_read_whole = [&](const ThreadLook& other) {
            return other.site->has_native && other.site->python_place == look.site->python_place;
        };
        return look.site->frame == nullptr || (!look.site->has_native && !look.thread->gap.empty() &&
                                               std::ranges::any_of(track.looks, was_read_whole));
    };
    if (std::ranges::none_of(track.looks, says_nothing)) return;
    std::vector<ThreadLook> telling;
    std::ranges::remove_copy_if(track.looks, std::back_inserter(telling), says_nothing);
    if (!telling.empty()) track.looks = std::move(telling);
}

void track_thread(ThreadTrack& track, const ProcessTrack& process, std::size_t index, Sites& sites) {
    const Thread& last = process.process().threads[index];
    track.looks.clear();
    std::optional<double> first_at;
    for (const auto& look : process.looks) {
        const auto* thread = find_near(look.process->threads, index, last.tid, &Thread::tid);
        if (thread == nullptr) continue;
        const bool has_stayed =
            !track.looks.empty() && track.thread().stack.identity() == thread->stack.identity();
        const Site& site = has_stayed ? track.site() : sites.of(thread->stack);
        const auto* usage = look.usage == nullptr || !last.tid
                                ? nullptr
                                : find_near(look.usage->threads, index, *last.tid, &ThreadUsage::tid);
        track.looks.push_back({look.look, thread, &site,
                               site.wait ? &*site.wait : wait_by_comm(*thread, site, look.comm), usage});
        if (!first_at) first_at = look.at;
        track.seconds = look.at - *first_at;
    }
    drop_silent_looks(track);
}

void track_threads(ProcessTrack& track, Sites& sites) {
    const auto& threads = track.process().threads;
    track.threads.resize(threads.size());
    for (std::size_t i = 0; i < threads.size(); ++i) track_thread(track.threads[i], track, i, sites);
    const auto leading = std::ranges::find_if(track.threads, [](const ThreadTrack& thread) {
        return thread.thread().main || thread.site().frame != nullptr;
    });
    if (leading != track.threads.end()) std::rotate(track.threads.begin(), leading, leading + 1);
}

void track_child(ProcessTrack& track, const ProcessTrack& parent, std::size_t index, Sites& sites) {
    const auto pid = parent.process().children[index].pid;
    track.looks.clear();
    for (const auto& look : parent.looks) {
        if (const auto* child = find_near(look.process->children, index, pid, &Process::pid))
            track.looks.push_back(
                {look.look, look.at, child, look.family, usage_of(look.family, *child, index + 1)});
    }
    track.is_new = track.looks.front().look != parent.looks.front().look;
    track_threads(track, sites);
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

const Rank* Tracker::find(std::size_t look, std::size_t index, int number) {
    const auto& ranks = looks_[look]->ranks;
    const auto* packed = ranks.empty() ? looks_[look]->packed.get() : nullptr;
    const auto count = count_ranks(*looks_[look]);
    const auto number_at = [&](std::size_t at) {
        return packed != nullptr ? packed->number_at(at) : ranks[at].number;
    };
    if (index >= count || number_at(index) != number) {
        const auto places = std::views::iota(std::size_t{0}, count);
        index = std::ranges::lower_bound(places, number, {}, number_at) - places.begin();
        if (index == count || number_at(index) != number) return nullptr;
    }
    if (packed == nullptr) return &ranks[index];
    packed->unpack(index, unpacked_[look]);
    return &unpacked_[look];
}

/// A rank that was only too slow to read at the very end is judged by the looks before.
const Rank& Tracker::latest_reading() const {
    for (const auto* rank : ranks_ | std::views::reverse | std::views::take(ranks_.size() / 4 + 1)) {
        if (rank != nullptr && (!rank->process->error || rank->process->error->code != ETIMEDOUT))
            return *rank;
    }
    return *ranks_.back();
}

const ProcessTrack& Tracker::track(std::size_t index) {
    const int number = looks_.back()->ranks[index].number;
    for (std::size_t i = 0; i < looks_.size(); ++i) ranks_[i] = find(i, index, number);
    const Rank& last = latest_reading();
    auto& track = track_;
    track.looks.clear();
    track.is_new = false;
    for (std::size_t i = 0; i < looks_.size(); ++i) {
        const auto* rank = ranks_[i];
        if (rank == nullptr || rank->process->pid != last.process->pid) {
            track.is_new |=
                rank != nullptr && rank->process->state != State::unreachable && track.looks.empty();
            continue;
        }
        const Usage* usage = rank->usage.get();
        // The two clocks cannot be mixed, and a look that failed says nothing of one that did not.
        if ((usage == nullptr && last.usage) || (rank->process->error && !last.process->error)) continue;
        const double at = last.usage ? static_cast<double>(usage->at_ms) / 1000
                                     : seconds_between(*looks_.front(), *looks_[i]);
        if (last.usage && !track.looks.empty() && track.looks.back().at == at) track.looks.pop_back();
        track.looks.push_back(
            {i, at, rank->process.get(), usage, usage_of(usage, *rank->process, 0), rank->comm.get()});
    }
    track_threads(track, sites_);
    track.children.resize(last.process->children.size());
    for (std::size_t i = 0; i < track.children.size(); ++i) track_child(track.children[i], track, i, sites_);
    return track;
}

std::optional<long> number_named(const VariableList& variables, std::string_view name) {
    std::optional<long> innermost;
    for (const auto& variable : variables) {
        const auto number = variable.number;
        if (number && variable.name == name && std::abs(*number) < 1e15 && *number == std::floor(*number))
            innermost = static_cast<long>(*number);
    }
    return innermost;
}

}  // namespace ranktop::hang
