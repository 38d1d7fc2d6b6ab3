#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "cli/flags/options.hpp"
#include "fleet/job_search.hpp"
#include "fleet/job_watch.hpp"

namespace ranktop::cli {

/// The agents behind one command, and the job that the options choose.
class Session {
public:
    /// Whether to show a job as soon as there is one, or to give every host its full time first.
    enum class Haste { patient, eager };

    Session(EventLoop& loop, const Options& options);

    /// All jobs that fit the options. What kept it from finding more has been reported.
    Result<std::vector<Job>> list_jobs();

    /// Chooses the job; of several, by asking on the terminal. False if the user leaves instead.
    Result<bool> attach(Haste haste);

    /// Attaches, without a word, if one job fits now. Within an allocation only that allocation's can.
    Result<std::optional<Job>> try_attach(const fleet::Selection& selection);

    /// For a job that has ended: waits for the next one in its Slurm job, and attaches to that. False once
    /// there can be none, or if the options chose one step.
    bool await_next_job();

    /// The first look shares the timeout with `attach`.
    std::shared_ptr<const Snapshot> look(Duration patience, const Extras& extras,
                                         fleet::JobWatch::Use use = fleet::JobWatch::Use::kept);

    /// What the job's agents are asked at each look, once it is attached.
    [[nodiscard]] wire::Request& request() { return watch_->request(); }
    [[nodiscard]] fleet::Fleet& fleet() { return fleet_; }
    [[nodiscard]] fleet::Explorer& explorer() { return explorer_; }

    /// Which hosts we are waiting for, in words.
    [[nodiscard]] std::string progress() const;

    /// A bar and a count while hosts owe their first answer, and otherwise nothing.
    [[nodiscard]] std::string arrivals() const;

private:
    Result<fleet::SearchResult> search(const fleet::Selection& selection, Haste haste, bool prefer_enclosing);
    Result<bool> attach_to(const fleet::Selection& selection, Haste haste);
    void watch(const fleet::FoundJob& job, const fleet::SearchResult& found,
               const fleet::Selection& selection);
    Result<std::optional<std::size_t>> choose(const std::vector<Job>& jobs);
    [[nodiscard]] Result<> check_ranks(const fleet::FoundJob& job) const;

    const Options& options_;
    std::optional<Deadline> first_deadline_;
    fleet::Fleet fleet_;
    fleet::Explorer explorer_;
    std::optional<fleet::JobWatch> watch_;
};

}  // namespace ranktop::cli
