#include "analysis/hang/standing.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include <fmt/core.h>

#include "base/breath.hpp"
#include "base/text.hpp"

namespace ranktop::hang {
namespace {

using Shape = PeerWait::Shape;

// Stores and heartbeats stay below this.
constexpr double bytes_per_second_of_transfer = 16 << 10;

bool has_exchanged(const Comm* before, const Comm* after) {
    if (before == after || before == nullptr || after == nullptr) return false;
    if (before->traffic && after->traffic && before->traffic != after->traffic) return true;
    return std::ranges::any_of(after->groups, [&](const ProcessGroup& group) {
        return std::ranges::any_of(before->groups, [&](const ProcessGroup& old) {
            return old.name == group.name && old.backend == group.backend && old.finished < group.finished;
        });
    });
}

/// How its communication went on, in words. Nothing if it did not.
std::optional<std::string> exchange_of(const ProcessTrack& track) {
    const auto moved = std::ranges::adjacent_find(track.looks, has_exchanged, &ProcessLook::comm);
    if (moved == track.looks.end()) return std::nullopt;
    const auto finished = [](const Comm* comm) {
        std::uint64_t count = 0;
        for (const auto& group : comm->groups) count += group.finished;
        return count;
    };
    const auto* last = track.looks.back().comm;
    if (last == nullptr || finished(last) <= finished(moved->comm)) return "keeps exchanging messages";
    return "has finished " + count_of(finished(last) - finished(moved->comm), "collective");
}

bool is_waiting(const ThreadLook& look) {
    return look.wait != nullptr;
}

/// A compiled loop around MPI_Test is now and then seen between two calls.
bool has_waited_all_along(const ThreadTrack& thread) {
    const auto polls = [](const ThreadLook& look) {
        return is_waiting(look) && look.wait->shape == Shape::polling;
    };
    const double polling = thread.share(polls);
    const bool stays_in_one_function = thread.share([&](const ThreadLook& look) {
        const auto* last = thread.site().frame;
        return look.site->frame != nullptr && last != nullptr &&
               look.site->frame->function == last->function && !look.thread->wait;
    }) == 1;
    return thread.share(is_waiting) == 1 || polling >= 0.7 || (polling >= 0.4 && stays_in_one_function);
}

const ThreadLook& last_wait_of(const ThreadTrack& thread) {
    return *std::ranges::find_if(thread.looks.rbegin(), thread.looks.rend(), is_waiting);
}

int count_socket_rises(const ProcessTrack& process) {
    int rises = 0;
    for (std::size_t i = 1; i < process.looks.size(); ++i) {
        const auto *before = process.looks[i - 1].usage, *after = process.looks[i].usage;
        if (before != nullptr && after != nullptr && before->socket_bytes &&
            after->socket_bytes > before->socket_bytes)
            ++rises;
    }
    return rises;
}

/// For a thread that was in a wait at every look: what shows that it was not always the same one.
std::optional<std::string> passage_of(const ThreadTrack& thread, const ProcessTrack& process) {
    const auto motion = motion_of(thread, process);
    const auto* change = motion.progress();
    if (last_wait_of(thread).wait->shape == Shape::polling) {
        if (change != nullptr && names_work(change->name)) return "advances: " + change->text();
    } else if (change != nullptr) {
        return "advances: " + change->text();
    } else if (motion.places > 1) {
        return "goes from one wait to the next";
    } else if (motion.digest_moved) {
        return "advances: the variables of its compiled code keep changing";
    }
    const auto bytes = process.rise(&ProcessUsage::socket_bytes);
    // A compiled rank has no logger of Python's beside it, so there a steady trickle is its messages too.
    const bool trickles = process.process().python_version.empty() && count_socket_rises(process) >= 3;
    if (static_cast<double>(bytes) <= bytes_per_second_of_transfer * process.seconds() && !trickles)
        return std::nullopt;
    return fmt::format("is in a transfer that goes on, {} in {}", size_text(bytes),
                       seconds_text(process.seconds()));
}

bool has_left_a_wait(const ThreadTrack& thread) {
    const auto entered = std::ranges::find_if(thread.looks, is_waiting);
    return !std::all_of(entered, thread.looks.end(), is_waiting);
}

class Assessor {
public:
    Assessor(const ProcessTrack& track, Sites& sites, Standing& standing)
        : track_(track), leading_(track.threads.front()), sites_(sites), standing_(standing) {}

    void assess() {
        note_waits();
        if (auto cause = explain_exit(track_, sites_)) {
            standing_.wait = leading_.looks.back().wait;
            if (!work_of(track_, motion())) return set(Stance::stuck, std::move(*cause));
        }
        const auto* loop = usual_loop(leading_);
        const bool keeps_alive = loop != nullptr && loop->keeps_alive;
        const auto exchange = keeps_alive ? std::nullopt : exchange_of(track_);
        const auto* comm = track_.looks.back().comm;
        if (exchange && comm != nullptr && comm->traffic_is_shared && has_waited_all_along(leading_)) {
            assess_waiter(leading_);
            standing_.rests_on_shared_traffic = standing_.stance == Stance::waiting;
            standing_.stance = Stance::advancing;
            standing_.cause.text = *exchange;
            return;
        }
        if (exchange && (has_run(leading_) || is_waiting(leading_.looks.back()) || delegates()))
            return advances(*exchange);
        if (has_waited_all_along(leading_)) return assess_waiter(leading_);
        if (has_left_a_wait(leading_))
            return advances(motion().progress() != nullptr ? "advances: " + motion().progress()->text()
                                                           : "gets through its waits");
        assess_alone();
    }

private:
    /// It takes comparing variables, which a rank that finishes collectives is spared.
    const Motion& motion() {
        if (!motion_) motion_ = motion_of(leading_, track_);
        return *motion_;
    }

    bool delegates() { return !is_waiting(leading_.looks.back()) && may_await_helper(leading_, motion()); }

    void assess_alone() {
        auto cause = explain(track_, leading_, sites_);
        if (auto work = cause.name == "thread_deadlock" ? std::nullopt : work_of(track_, motion()))
            return set(Stance::working,
                       {.name = work->cause, .text = work->text, .site = &work->thread->site()});
        if (is_waiting(leading_.looks.back()))
            return set(Stance::working, {.name = "work", .text = "has just begun to wait"});

        if (cause.grip < Grip::fixed && delegates()) {
            const auto helper = std::ranges::find_if(track_.threads, [](const ThreadTrack& thread) {
                // A thread in a call of MPI that has no name is more likely the library's own.
                return has_waited_all_along(thread) && last_wait_of(thread).wait->operation != "MPI";
            });
            if (helper != track_.threads.end()) return assess_waiter(*helper);
        }
        const auto idle = idle_loop_of(leading_, motion());
        standing_.is_doubtful =
            idle ? idle->counts : cause.name == "polling" && motion().loop != nullptr && motion().loop->works;
        set(Stance::stuck, std::move(cause));
    }

    void set(Stance stance, Cause cause) {
        standing_.stance = stance;
        standing_.cause = std::move(cause);
        if (standing_.cause.site == nullptr && stance != Stance::advancing)
            standing_.cause.site = &leading_.site();
    }

    void advances(std::string text) { set(Stance::advancing, {.name = "work", .text = std::move(text)}); }

    void assess_waiter(const ThreadTrack& thread) {
        if (auto passage = passage_of(thread, track_)) return advances(std::move(*passage));
        const auto& look = last_wait_of(thread);
        standing_.wait = look.wait;
        standing_.waiters_variables = look.thread->variables;
        set(Stance::waiting, {.site = &thread == &leading_ ? look.site : &leading_.site()});
        standing_.has_other_thread = std::ranges::any_of(track_.threads, [&](const ThreadTrack& other) {
            return &other != &thread && other.site().in_users_file;
        });
        if (const auto work = standing_.has_other_thread ? work_beside(track_, thread) : std::nullopt) {
            standing_.other_thread_works = true;
            standing_.cause.name = "thread";
            standing_.cause.text = work->text;
        }
    }

    void note_waits() {
        // A step of a collective shows a wait even at a look that got no stack.
        for (const auto& look : track_.looks) {
            const auto is_step = [](const PendingMessage& message) {
                return !message.collective.empty() && message.collective != "nonblocking";
            };
            if (look.comm != nullptr && std::ranges::any_of(look.comm->pending, is_step))
                standing_.seen[look.look] = Seen::waiting;
        }
        long most = 0;
        for (const auto& look : leading_.looks) {
            if (look.site->frame == nullptr) continue;
            standing_.seen[look.look] = is_waiting(look) ? Seen::waiting : Seen::outside;
            standing_.waits_in_collectives |= is_waiting(look) && look.wait->shape == Shape::collective;
            const auto is_visit = [here = look.site->frame](const ThreadLook& other) {
                const auto* there = other.site->frame;
                return !is_waiting(other) && there != nullptr && there->line == here->line &&
                       there->function == here->function;
            };
            const auto count =
                is_waiting(look) ? 0 : std::count_if(leading_.looks.data(), &look + 1, is_visit);
            if (count > most) standing_.usual_outside = look.site;
            most = std::max(most, count);
        }
        for (const auto& thread : std::span(track_.threads).subspan(1)) {
            if (std::ranges::none_of(thread.looks, is_waiting) || !delegates()) continue;
            for (const auto& look : thread.looks) {
                if (is_waiting(look)) standing_.seen[look.look] = Seen::waiting;
            }
        }
    }

    const ProcessTrack& track_;
    const ThreadTrack& leading_;
    std::optional<Motion> motion_;
    Sites& sites_;
    Standing& standing_;
};

std::size_t still_since(const ProcessTrack& track) {
    std::size_t since = track.looks.front().look;
    for (std::size_t i = 1; i < track.looks.size(); ++i) {
        const auto &before = track.looks[i - 1], &after = track.looks[i];
        if (has_exchanged(before.comm, after.comm)) since = after.look;
    }
    if (track.threads.empty()) return since;
    const auto& looks = track.threads.front().looks;
    for (std::size_t i = 1; i < looks.size(); ++i) {
        if (is_waiting(looks[i]) && looks[i].site->place != looks[i - 1].site->place)
            since = std::max(since, looks[i].look);
    }
    return since;
}

std::vector<std::string> stalled_peers_of(const ProcessTrack& track) {
    const auto* last = track.looks.back().usage;
    const auto* earlier = track.looks[track.looks.size() * 2 / 3].usage;
    if (last == nullptr || earlier == nullptr) return {};
    auto peers = last->stalled_peers;
    std::erase_if(peers,
                  [&](const auto& peer) { return std::ranges::count(earlier->stalled_peers, peer) == 0; });
    return peers;
}

/// For a process without a stack, whose counters may still tell.
void assess_unread(const ProcessTrack& track, Standing& standing) {
    const Process& process = track.process();
    const auto is_in_disk_wait = [](const ProcessLook& look) { return look.process->state == State::disk; };
    if (track.looks.size() > 1 && std::ranges::all_of(track.looks, is_in_disk_wait) &&
        track.rise(&ProcessUsage::cpu_ms) == 0) {
        standing.stance = Stance::stuck;
        standing.cause = {"disk", Grip::blocked, "is in disk wait, and cannot be read",
                          "check the file systems and devices of {host}"};
        return;
    }
    const auto gap = process.threads.empty() ? "it has no stack" : process.threads.front().gap.str();
    standing.cause = {.name = process.state == State::unreachable ? "unreachable" : "unreadable",
                      .text = "could not be read: " + (process.error ? process.error->cause : gap),
                      .next = process.error ? process.error->remedy : ""};
}

}  // namespace

Standing standing_of(Tracker& tracker, std::size_t index) {
    const auto looks = tracker.looks();
    const auto& track = tracker.track(index);
    Standing standing{.rank = &looks.back()->ranks[index],
                      .seen = std::vector(looks.size(), Seen::not_at_all),
                      .still_since = still_since(track),
                      .stalled_peers = stalled_peers_of(track)};
    const double enough_seconds = 0.3 * seconds_between(*looks.front(), *looks.back());
    if (auto cause = explain_state(track)) {
        standing.stance = Stance::stuck;
        standing.cause = std::move(*cause);
    } else if (track.threads.empty() || track.threads.front().site().frame == nullptr) {
        assess_unread(track, standing);
    } else if (track.is_new) {
        standing.stance = Stance::working;
        standing.cause = {
            .name = "starting", .text = "has just started", .site = &track.threads.front().site()};
    } else if (track.threads.front().looks.size() < 2 || track.seconds() < enough_seconds) {
        standing.cause = {.name = "unreachable",
                          .text = "was read too seldom to tell",
                          .next = "check the load and network of {host}"};
    } else {
        Assessor(track, tracker.sites(), standing).assess();
    }
    return standing;
}

void discount_shared_traffic(std::vector<Standing>& standings) {
    if (std::ranges::none_of(standings, &Standing::rests_on_shared_traffic)) return;
    std::map<std::string_view, int> talkers;
    for (const auto& standing : standings) {
        breathe();
        if (standing.stance == Stance::advancing && !standing.rests_on_shared_traffic &&
            std::ranges::count(standing.seen, Seen::waiting) != 0)
            ++talkers[standing.rank->host];
    }
    for (auto& standing : standings) {
        if (standing.rests_on_shared_traffic && talkers[standing.rank->host] >= 2)
            standing.stance = Stance::waiting;
    }
}

}  // namespace ranktop::hang
