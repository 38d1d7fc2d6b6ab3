#include "slurm/feed.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <random>

#include <fmt/core.h>

#include "base/host_name.hpp"
#include "slurm/poll.hpp"
#include "slurm/schedule.hpp"

namespace ranktop::slurm {
namespace {

using namespace std::chrono_literals;
using Role = cluster::FeedState::Role;

/// A snapshot from further in the future than this comes from a host with a wrong clock.
constexpr std::int64_t max_skew_ms = 60'000;
constexpr int refreshes_per_accounting = 10;
constexpr std::size_t max_remarks = 8;

std::int64_t in_ms(auto duration) {
    return std::chrono::duration_cast<std::chrono::milliseconds>(duration).count();
}

std::int64_t wall_ms() {
    return in_ms(WallClock::now().time_since_epoch());
}

double draw_chance() {
    std::random_device device;
    return static_cast<double>(device() % 1000) / 1000;
}

Result<> prepare_folder(const std::string& folder, unsigned mode) {
    for (std::size_t end = 0; end != std::string::npos;) {
        end = folder.find('/', end + 1);
        const auto part = folder.substr(0, end);
        if (::mkdir(part.c_str(), mode) == 0) ::chmod(part.c_str(), mode);
    }
    if (::access((folder + "/.").c_str(), W_OK | X_OK) != 0) return fail_errno("cannot write to " + folder);
    return {};
}

}  // namespace

Result<std::unique_ptr<Feed>> Feed::open(EventLoop& loop, Options options) {
    if (options.serve) {
        if (const auto ready = prepare_folder(options.folders.front(), 0755); !ready)
            return fail(ready.error().cause, "give --serve a folder that you can write to and all can read");
    }
    return std::unique_ptr<Feed>(new Feed(loop, std::move(options)));
}

Feed::Feed(EventLoop& loop, Options options)
    : loop_(loop),
      options_(std::move(options)),
      refresh_ms_(in_ms(options_.refresh)),
      began_ms_(wall_ms()),
      chance_(draw_chance()) {
    state_.host = this_host_name();
    state_.version = options_.version;
    options_.publishers.insert(options_.publishers.end(), {0, ::geteuid(), site_.slurm_user.value_or(0)});
    for (const auto& folder : options_.site_folders)
        site_files_.emplace_back(fmt::format("{}/{}.site.snapshot", folder, site_.key), site_.key,
                                 options_.publishers);
    use_next_folder();
    timer_ = loop_.at(Clock::now(), [this] { tick(); });
}

Feed::~Feed() = default;

bool Feed::use_next_folder() {
    while (next_folder_ < options_.folders.size()) {
        const auto& folder = options_.folders[next_folder_++];
        if (const auto ready = prepare_folder(folder, 0700); !ready) {
            options_.log(ready.error().cause);
            continue;
        }
        const auto stem =
            fmt::format("{}/{}.{}", folder, site_.key, options_.serve ? "site" : std::to_string(::geteuid()));
        own_file_.emplace(stem + ".snapshot", site_.key, std::vector<unsigned>{::geteuid()});
        lease_.emplace(stem + ".lease");
        state_.path = own_file_->path();
        return true;
    }
    return false;
}

void Feed::remark(std::string text) {
    if (text.empty() || std::ranges::count(state_.remarks, text) > 0) return;
    options_.log(text);
    if (state_.remarks.size() == max_remarks) state_.remarks.erase(state_.remarks.begin());
    state_.remarks.push_back(std::move(text));
    changed_ = true;
}

bool Feed::is_ours(const cluster::Attempt& attempt) const {
    return attempt.pid == ::getpid() && attempt.host == state_.host;
}

void Feed::adopt(Bulletin bulletin, Role role, const std::string& path) {
    const auto horizon = wall_ms() + max_skew_ms;
    const auto is_newer = [&](std::int64_t time, std::int64_t than) {
        return time >= than || than > horizon;
    };
    if (bulletin.cluster &&
        (!state_.cluster || is_newer(bulletin.cluster->taken * 1000, state_.cluster->taken * 1000))) {
        state_.cluster = std::move(bulletin.cluster);
        const auto slack_ms =
            (2 * std::max(refresh_ms_, bulletin.attempt.refresh_ms)) + in_ms(options_.timeout);
        state_.fresh_until = state_.cluster->taken + (slack_ms / 1000) + 1;
        changed_ = true;
    }
    if (!is_newer(bulletin.attempt.ended_ms, state_.attempt.ended_ms)) return;
    state_.attempt = std::move(bulletin.attempt);
    state_.role = role;
    state_.path = path;
    changed_ = true;
}

void Feed::read_files() {
    const auto read = [&](SnapshotFile& file, Role role) {
        auto bulletin = file.read_if_changed();
        remark(file.objection());
        if (!bulletin) return;
        const auto& attempt = bulletin->attempt;
        options_.log(fmt::format("read {}, from pid {} of {} on {}", file.path(), attempt.pid, attempt.user,
                                 attempt.host));
        if (role == Role::site_viewer && attempt.ended_ms < wall_ms() + max_skew_ms)
            site_lapses_ms_ = std::max(site_lapses_ms_, site_lapses(attempt, chance_));
        adopt(std::move(*bulletin), role, file.path());
    };
    for (auto& file : site_files_) read(file, Role::site_viewer);
    if (own_file_) read(*own_file_, Role::viewer);
}

bool Feed::is_due() const {
    const auto& attempt = state_.attempt;
    const auto now = wall_ms();
    if (attempt.ended_ms - attempt.took_ms < demanded_ms_) return true;
    if (now < site_lapses_ms_ || Clock::now() < earliest_poll_) return false;
    if (attempt.ended_ms > now + max_skew_ms) return true;
    if (settled_ || attempt.ended_ms >= began_ms_)
        return now >= next_turn(attempt, refresh_ms_, is_ours(attempt), chance_);
    // Someone who has only just come has waited for nothing yet, so neither back-off nor precedence holds.
    return !state_.cluster || now >= attempt.ended_ms + refresh_ms_;
}

bool Feed::take_turn() {
    if (!lease_) {
        next_folder_ = 0;
        use_next_folder();
    }
    while (lease_) {
        const auto acquired = lease_->acquire();
        if (acquired && !*acquired) return false;
        if (acquired) break;
        remark("cannot share a snapshot: " + acquired.error().cause);
        lease_.reset();
        use_next_folder();
    }
    // The last holder may have finished between our look at the file and now.
    read_files();
    if (is_due()) return true;
    if (lease_) lease_->release();
    return false;
}

void Feed::tick() {
    if (poll_ && Clock::now() - last_tick_ > Lease::patience) step_aside();
    last_tick_ = Clock::now();
    if (!poll_) {
        read_files();
        if (is_due() && take_turn()) start_poll();
    } else if (lease_) {
        lease_->renew();
    }
    const bool wanting = poll_ || is_due();
    settled_ = settled_ || !wanting;
    changed_ = changed_ || wanting != state_.asking;
    state_.asking = wanting;

    auto pause = std::clamp<Duration>(options_.refresh / 10, 20ms, 1s);
    if (wanting) pause = poll_ || settled_ ? 250ms : 40ms;
    timer_ = loop_.at(Clock::now() + pause, [this] { tick(); });
    if (std::exchange(changed_, false) && on_change_) on_change_();
}

void Feed::start_poll() {
    options_.log("asking Slurm");
    poll_began_ = Clock::now();
    poll_ = std::make_unique<Poll>(
        loop_,
        Poll::Options{.timeout = options_.timeout,
                      .cluster = site_.cluster,
                      .user = options_.serve ? "" : user_name(::geteuid()),
                      .previous = state_.cluster,
                      .accounting_lifetime = refresh_ms_ * refreshes_per_accounting / 1000,
                      .log = options_.log},
        [this](Result<cluster::Cluster> outcome) { end_poll(std::move(outcome)); });
}

void Feed::end_poll(Result<cluster::Cluster> outcome) {
    // After a suspension, the answer is old and a timeout is not Slurm's fault.
    if (Clock::now() - last_tick_ > Lease::patience) return step_aside();
    if (lease_ && !lease_->still_held()) {
        const auto known_ms = state_.attempt.ended_ms;
        read_files();
        if (state_.attempt.ended_ms != known_ms) return step_aside();
    }
    poll_.reset();
    const auto& before = state_.attempt;
    Bulletin bulletin{{.host = state_.host,
                       .pid = ::getpid(),
                       .user = user_name(::geteuid()),
                       .version = options_.version,
                       .ended_ms = wall_ms(),
                       .took_ms = in_ms(Clock::now() - poll_began_),
                       .refresh_ms = refresh_ms_,
                       .failures = outcome ? 0 : before.failures + 1,
                       .last_error = outcome ? before.last_error : outcome.error(),
                       .last_error_time = outcome ? before.last_error_time : wall_ms() / 1000},
                      state_.cluster};
    options_.log(outcome
                     ? fmt::format("got {} nodes and {} jobs", outcome->nodes.size(), outcome->jobs.size())
                     : outcome.error().cause);
    // That this process lacks Slurm's commands says nothing to viewers that have them.
    const bool concerns_all = outcome || outcome.error().code != ENOENT;
    if (outcome) bulletin.cluster = std::make_shared<const cluster::Cluster>(std::move(*outcome));
    if (concerns_all && lease_ && lease_->still_held()) publish(bulletin);
    if (lease_) lease_->release();

    state_.attempt.ended_ms = demanded_ms_ = 0;
    adopt(std::move(bulletin), options_.serve ? Role::site_publisher : Role::publisher,
          own_file_ ? own_file_->path() : "");
    earliest_poll_ = Clock::now() + (options_.refresh * 3 / 4);
    chance_ = draw_chance();
    settled_ = true;
    tick();
}

void Feed::publish(const Bulletin& bulletin) {
    do {
        const auto written = own_file_->write(bulletin, options_.serve ? 0644 : 0600);
        if (written) return;
        remark(written.error().cause);
    } while (use_next_folder());
}

void Feed::demand(Duration recent) {
    demanded_ms_ = wall_ms() - in_ms(recent);
    timer_ = loop_.at(Clock::now(), [this] { tick(); });
}

void Feed::step_aside() {
    if (poll_) options_.log("gave up asking, having stood still");
    poll_.reset();
    if (lease_) lease_->release();
}

}  // namespace ranktop::slurm
