#pragma once

#include <random>
#include <set>
#include <string>

#include "simulator/plan.hpp"
#include "simulator/programs.hpp"
#include "wire/codec.hpp"
#include "wire/profile_codec.hpp"

namespace ranktop::simulator {

/// Answers as the agent of a host of the job would, but with marks in place of its ranks' numbers.
class MadeUpAgent {
public:
    /// `culprit` is the place on the host of the rank that reads stdin, if it is here.
    MadeUpAgent(Plan plan, int seed, std::optional<int> culprit);

    /// Encoded. `age` is that of the job.
    std::string answer(const wire::Request& request, Duration age);

private:
    [[nodiscard]] int pid_of(int place) const;
    [[nodiscard]] Sighting sighting() const;
    Whereabouts whereabouts(int place, Duration age);
    Process read(const Whereabouts& rank, const wire::Request& request);
    [[nodiscard]] Usage measure(const Process& process, const Whereabouts& rank, Duration age,
                                const Extras& extras) const;
    [[nodiscard]] Comm communication(const Whereabouts& rank) const;
    std::string profile(const ProfileOrder& order, Duration age);
    void add_sources(const Process& process, wire::Reply& reply);

    Plan plan_;
    int seed_;
    std::optional<int> culprit_;
    std::mt19937_64 chance_;
    std::set<SourcePlace> sent_sources_;
    wire::ReplyEncoder replies_;
    wire::BatchEncoder batches_;
};

}  // namespace ranktop::simulator
