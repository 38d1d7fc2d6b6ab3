#include "cli/profile/profile_run.hpp"

#include <fmt/core.h>

#include "model/brief_lists.hpp"
#include "view/text/phrases.hpp"
#include "view/text/profile/profile_phrases.hpp"

namespace ranktop::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto spare_lease = 60s;
constexpr auto last_patience = 3s;
constexpr std::size_t max_unplaced = 4096;
constexpr int rank_list_width = 40;

std::int64_t microseconds_of(WallClock::time_point time) {
    return time.time_since_epoch() / 1us;
}

std::vector<Error> unread_ranks(const Profile& profile) {
    std::map<std::pair<std::string, std::string>, RankSet> by_error;
    for (const auto& [number, rank] : profile.ranks) {
        if (rank.error && (rank.own.taken == 0 || rank.error->code == ETIMEDOUT))
            by_error[{rank.error->cause, rank.error->remedy}].insert(number);
    }
    std::vector<Error> errors;
    errors.reserve(by_error.size());
    for (const auto& [error, ranks] : by_error)
        errors.push_back(
            {ranks_text(ranks, rank_list_width, ascii_glyphs) + ": " + error.first, error.second});
    return errors;
}

}  // namespace

ProfileRun::ProfileRun(Session& session, const ProfilePlan& plan, Duration look_interval,
                       std::optional<Duration> length)
    : session_(session),
      lease_(2 * look_interval + spare_lease),
      length_(length),
      profile_{.plan = plan, .started_at = WallClock::now()} {
    session_.fleet().listen(
        [this](const fleet::Host& host, const wire::Reply& reply) { receive(host, reply); });
    order(false);
}

ProfileRun::~ProfileRun() {
    session_.fleet().listen({});
    session_.request().profile.clear();
}

void ProfileRun::order(bool last) {
    ProfileOrder order{
        .plan = profile_.plan, .lease_ms = static_cast<std::uint64_t>(lease_ / 1ms), .last = last};
    if (length_) order.left_us = std::max(started_ + *length_ - Clock::now(), Duration::zero()) / 1us;
    session_.request().profile = wire::encode(order);
}

void ProfileRun::receive(const fleet::Host& host, const wire::Reply& reply) {
    if (reply.profile.empty()) return;
    auto& source = sources_[host.label()];
    auto batch = source.decoder.decode(reply.profile);
    if (!batch) {
        source.damage = batch.error();
        source.is_sampling = false;
        return;
    }
    if (!std::exchange(source.has_answered, true)) {
        // The batch was sent between our start and now. A clock that says otherwise is off by at least that
        // much.
        const auto start = microseconds_of(profile_.started_at);
        const auto now = start + (Clock::now() - started_) / 1us;
        const auto sent = std::max<std::int64_t>(batch->sent_at_us, 0);
        source.start_us = start + (sent >= start && sent <= now ? 0 : sent - now);
    }
    source.is_sampling = !batch->last;
    std::ranges::move(batch->processes, std::back_inserter(source.unplaced));
}

void ProfileRun::observe(const Snapshot& snapshot) {
    profile_.job = snapshot.job;
    profile_.sources = session_.fleet().sources();
    if (!is_finishing_ && !job_has_ended_)
        profile_.duration = std::min(Clock::now() - started_, length_.value_or(Duration::max()));
    job_has_ended_ = snapshot.ended;
    if (!is_finishing_) problems_ = snapshot.problems;
    for (const auto& rank : snapshot.ranks) {
        auto& sums = profile_.ranks[rank.number];
        if (!rank.host.empty()) sums.host = rank.host;
        if (rank.process->state == State::unreachable && !is_finishing_) out_of_reach_.insert(rank.number);
        if (!sums.error) sums.error = rank.process->error.unboxed();
        if (rank.process->pid) sources_[rank.host].ranks[*rank.process->pid] = rank.number;
    }
    for (auto& [host, source] : sources_) place(source);
    order(is_finishing_);
}

// Agents know ranks by pid, since numbers are settled only once all hosts have answered.
void ProfileRun::place(Source& source) {
    std::erase_if(source.unplaced, [&](const ProcessBatch& batch) {
        const auto rank = source.ranks.find(batch.rank_pid);
        if (rank != source.ranks.end()) add_batch(profile_, rank->second, batch, source.start_us);
        return rank != source.ranks.end();
    });
    // These are of processes that will never have a number, or that --ranks leaves out.
    if (source.unplaced.size() > max_unplaced) source.unplaced.clear();
}

bool ProfileRun::is_complete() const {
    // A host without ranks is not asked again, and has nothing to send.
    return std::ranges::none_of(sources_, [](const auto& entry) {
        const auto& source = entry.second;
        return !source.ranks.empty() && (source.is_sampling || !source.has_answered);
    });
}

const Profile& ProfileRun::finish() {
    auto& loop = session_.fleet().loop();
    const bool was_stopped = loop.stopped();
    if (!job_has_ended_)
        profile_.duration = std::min(Clock::now() - started_, length_.value_or(Duration::max()));
    is_finishing_ = true;
    order(true);
    loop.resume();
    const auto deadline = Clock::now() + last_patience;
    while (!is_complete() && !loop.stopped() && Clock::now() < deadline) {
        observe(*session_.look(deadline - Clock::now(), session_.request().extras));
        // A host that still owed an answer was not asked.
        loop.run_until([this] { return is_complete(); }, std::min(deadline, Clock::now() + 20ms));
    }
    for (auto& [host, source] : sources_) place(source);
    profile_.sources = session_.fleet().sources();
    if (was_stopped) loop.stop();
    return profile_;
}

std::vector<Error> ProfileRun::problems() const {
    auto problems = problems_;
    std::vector<std::string> cut_short;
    for (const auto& [host, source] : sources_) {
        if (source.damage) problems.push_back({fmt::format("{}: {}", host, source.damage->cause)});
        if (source.is_sampling && !source.ranks.empty()) cut_short.push_back(host);
    }
    if (!cut_short.empty())
        problems.push_back({fmt::format("the last samples from {} did not arrive", brief_hosts(cut_short)),
                            "the shares of its ranks are of the time until then"});
    RankSet with_gaps;
    for (const auto& [number, rank] : profile_.ranks) {
        if (rank.own.taken > 0 && out_of_reach_.contains(number)) with_gaps.insert(number);
    }
    if (!with_gaps.empty())
        problems.push_back(
            {ranks_text(with_gaps, rank_list_width, ascii_glyphs) + ": out of reach for part of the time",
             "the shares are of the samples that arrived"});
    std::ranges::move(unread_ranks(profile_), std::back_inserter(problems));

    const auto tally = profile_.tally();
    if (tally.late > tally.taken / 10)
        problems.push_back({fmt::format("sampling could not keep up with {} Hz", profile_.plan.rate),
                            "lower --rate; a host with no CPU to spare also holds it back"});
    if (tally.without_native > profile_.samples() / 10)
        problems.push_back({fmt::format("{} of the samples lack native frames",
                                        share_text(static_cast<double>(tally.without_native) /
                                                   static_cast<double>(profile_.samples()))),
                            session_.request().may_stop
                                ? "a running thread is stopped for them only while it computes without "
                                  "sleeping or moving data"
                                : "a running thread must be stopped for them, which --no-stop forbids"});
    return problems;
}

}  // namespace ranktop::cli
