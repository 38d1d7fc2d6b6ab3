#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/event_loop.hpp"
#include "slurm/lease.hpp"
#include "slurm/site.hpp"
#include "slurm/snapshot_file.hpp"

namespace ranktop::slurm {

class Poll;

/// Keeps a cluster fresh at the least cost to the controller. It takes a site's snapshot while that is being
/// published, and otherwise the one that this user's viewers share, refreshing it when its turn comes.
class Feed {
public:
    struct Options {
        Duration refresh{};
        Duration timeout{};
        /// Where this user's snapshot may go; the first that takes files is used. With `serve`, the site's.
        std::vector<std::string> folders;
        std::vector<std::string> site_folders;
        /// Believed besides root, Slurm's own user and this one.
        std::vector<unsigned> publishers;
        bool serve = false;
        std::string version;
        std::function<void(const std::string&)> log;
    };

    /// Fails only if it is to serve and cannot write. It starts once the loop runs.
    static Result<std::unique_ptr<Feed>> open(EventLoop& loop, Options options);
    Feed(const Feed&) = delete;
    Feed& operator=(const Feed&) = delete;
    ~Feed();

    [[nodiscard]] const cluster::FeedState& state() const { return state_; }
    /// Whether the state is as fresh as was wanted at the start, or Slurm has failed to make it so.
    [[nodiscard]] bool settled() const { return settled_; }
    void on_change(std::function<void()> callback) { on_change_ = std::move(callback); }

    /// Has Slurm asked now, unless someone began to ask within `recent`.
    void demand(Duration recent);

    /// Gives up any question under way, for a caller that will not run the loop for a while.
    void step_aside();

private:
    Feed(EventLoop& loop, Options options);

    bool use_next_folder();
    void tick();
    void read_files();
    void adopt(Bulletin bulletin, cluster::FeedState::Role role, const std::string& path);
    [[nodiscard]] bool is_due() const;
    bool take_turn();
    void start_poll();
    void end_poll(Result<cluster::Cluster> outcome);
    void publish(const Bulletin& bulletin);
    void remark(std::string text);
    [[nodiscard]] bool is_ours(const cluster::Attempt& attempt) const;

    EventLoop& loop_;
    Options options_;
    Site site_ = Site::of_this_host();
    std::int64_t refresh_ms_;
    std::int64_t began_ms_;
    std::int64_t demanded_ms_ = 0;
    std::int64_t site_lapses_ms_ = 0;
    double chance_;
    Deadline last_tick_, poll_began_, earliest_poll_;
    std::size_t next_folder_ = 0;
    std::optional<SnapshotFile> own_file_;
    std::optional<Lease> lease_;
    std::vector<SnapshotFile> site_files_;
    std::unique_ptr<Poll> poll_;
    cluster::FeedState state_;
    bool settled_ = false;
    bool changed_ = false;
    std::function<void()> on_change_;
    EventLoop::Watch timer_;
};

}  // namespace ranktop::slurm
