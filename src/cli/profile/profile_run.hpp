#pragma once

#include <map>
#include <optional>
#include <vector>

#include "cli/job/session.hpp"
#include "model/profile.hpp"
#include "wire/profile_codec.hpp"

namespace ranktop::cli {

/// Profiles the job of an attached session, from its next look on. Agents sample between looks, whatever else
/// those are for, and each look fetches their sums.
class ProfileRun {
public:
    /// `look_interval` is the time that the caller leaves between looks. Without a `length`, sampling lasts
    /// until `finish`.
    ProfileRun(Session& session, const ProfilePlan& plan, Duration look_interval,
               std::optional<Duration> length = {});
    ProfileRun(const ProfileRun&) = delete;
    ProfileRun& operator=(const ProfileRun&) = delete;
    ~ProfileRun();

    /// Call it after every look.
    void observe(const Snapshot& snapshot);

    /// Whether every agent that samples has sent its last sums.
    [[nodiscard]] bool is_complete() const;
    /// What has come so far.
    [[nodiscard]] const Profile& profile() const { return profile_; }

    /// Ends the sampling and fetches the rest, even if a signal has stopped the loop.
    const Profile& finish();

    /// What a person should know about the samples that are not there.
    [[nodiscard]] std::vector<Error> problems() const;

private:
    struct Source {
        wire::BatchDecoder decoder;
        std::int64_t start_us = 0;  ///< Of the profile, on this host's clock.
        std::map<int, int> ranks;   ///< By pid.
        std::vector<ProcessBatch> unplaced;
        bool has_answered = false;
        bool is_sampling = false;
        std::optional<Error> damage;
    };

    void order(bool last);
    void receive(const fleet::Host& host, const wire::Reply& reply);
    void place(Source& source);

    Session& session_;
    Duration lease_;
    Clock::time_point started_ = Clock::now();
    std::optional<Duration> length_;
    bool is_finishing_ = false;
    bool job_has_ended_ = false;
    Profile profile_;
    std::map<std::string, Source> sources_;  ///< By host.
    RankSet out_of_reach_;                   ///< At any look.
    std::vector<Error> problems_;            ///< Those of the last look.
};

}  // namespace ranktop::cli
