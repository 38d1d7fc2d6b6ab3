#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/hang/sites.hpp"
#include "analysis/judge.hpp"
#include "model/comm.hpp"
#include "model/usage.hpp"

// One rank through the looks. All point into the snapshots.
namespace ranktop::hang {

struct ThreadLook {
    std::size_t look = 0;  ///< Its index among the looks.
    const Thread* thread = nullptr;
    const Site* site = nullptr;
    const PeerWait* wait = nullptr;  ///< The site's, or one that only the state of communication shows.
    const ThreadUsage* usage = nullptr;
};

struct ThreadTrack {
    std::vector<ThreadLook> looks;  ///< Never empty.
    double seconds = 0;

    [[nodiscard]] const Thread& thread() const { return *looks.back().thread; }
    [[nodiscard]] const Site& site() const { return *looks.back().site; }
    /// What the kernel said in most looks, as it said it last. Null if the thread mostly ran.
    [[nodiscard]] const Wait* usual_wait() const;

    template <typename Test>
    [[nodiscard]] double share(Test test) const {
        return static_cast<double>(std::ranges::count_if(looks, test)) / static_cast<double>(looks.size());
    }
};

struct ProcessLook {
    std::size_t look = 0;
    double at = 0;  ///< In seconds, by its host's clock where that is known.
    const Process* process = nullptr;
    const Usage* family = nullptr;
    const ProcessUsage* usage = nullptr;
    const Comm* comm = nullptr;
};

struct ProcessTrack {
    std::vector<ProcessLook> looks;    ///< Never empty, and all of one process.
    std::vector<ThreadTrack> threads;  ///< Those of the last look, the leading one first.
    std::vector<ProcessTrack> children;
    bool is_new = false;  ///< Whether it was not there at the first look.

    [[nodiscard]] const Process& process() const { return *looks.back().process; }
    [[nodiscard]] double seconds() const { return looks.back().at - looks.front().at; }

    /// By how much a counter rose. Unknown counts as not at all.
    template <typename Counter>
    [[nodiscard]] std::uint64_t rise(Counter ProcessUsage::* counter) const;
};

/// Follows one rank after another, in memory that it uses again.
class Tracker {
public:
    Tracker(Looks looks, Sites& sites)
        : looks_(looks), sites_(sites), ranks_(looks.size()), unpacked_(looks.size()) {}

    /// For the rank at `index` of the last look, and valid until the next call. A host's answer that stood in
    /// for a later one counts once.
    const ProcessTrack& track(std::size_t index);

    [[nodiscard]] Looks looks() const { return looks_; }
    [[nodiscard]] Sites& sites() const { return sites_; }

private:
    const Rank* find(std::size_t look, std::size_t index, int number);
    [[nodiscard]] const Rank& latest_reading() const;

    Looks looks_;
    Sites& sites_;
    std::vector<const Rank*> ranks_;  ///< By look. Null where it lacks the rank.
    std::vector<Rank> unpacked_;
    ProcessTrack track_;
};

/// The seconds between two looks, rounded as a recording stores them.
double seconds_between(const Snapshot& earlier, const Snapshot& later);

/// The innermost variable of that name, if it is a whole number.
std::optional<long> number_named(const VariableList& variables, std::string_view name);

template <typename Counter>
std::uint64_t ProcessTrack::rise(Counter ProcessUsage::* counter) const {
    std::uint64_t total = 0;
    std::optional<std::uint64_t> before;
    for (const auto& look : looks) {
        const auto now =
            look.usage == nullptr ? std::nullopt : std::optional<std::uint64_t>(look.usage->*counter);
        if (!now) continue;
        if (before && *now > *before) total += *now - *before;
        before = now;
    }
    return total;
}

}  // namespace ranktop::hang
