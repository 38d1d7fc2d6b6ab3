#include "view/text/prometheus_text.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/unicode.hpp"

namespace ranktop {
namespace {

// Each is a series of its own in the server.
constexpr std::size_t most_culprits = 16;

std::string label(std::string_view name, std::string_view value) {
    std::string text = fmt::format("{}=\"", name);
    for (const char letter : printable(value)) {
        if (letter == '\\' || letter == '"') text += '\\';
        text += letter;
    }
    return text + '"';
}

class Metrics {
public:
    explicit Metrics(const Job& job) : job_(label("job_id", job.id)) {}

    Metrics& declare(std::string_view name, std::string_view help) {
        name_ = name;
        text_ += fmt::format("{0}{1} {2}\n# TYPE ranktop_{1} {3}\n", metrics_start, name, help,
                             name.ends_with("_total") ? "counter" : "gauge");
        return *this;
    }

    void add(double value, const std::string& labels = {}) {
        text_ +=
            fmt::format("ranktop_{}{{{}{}{}}} {}\n", name_, job_, labels.empty() ? "" : ",", labels, value);
    }

    std::string take() && { return std::move(text_); }

private:
    std::string job_;
    std::string_view name_;
    std::string text_;
};

}  // namespace

std::string metrics_text(const WatchState& state, WallClock::time_point now) {
    using Kind = Verdict::Kind;
    static const Snapshot none{.ended = true};
    const Snapshot& snapshot = state.snapshot == nullptr ? none : *state.snapshot;
    Metrics metrics(snapshot.job);
    metrics.declare("job_running", "Whether the job has ranks.").add(snapshot.ended ? 0 : 1);
    metrics.declare("last_look_timestamp_seconds", "When this file was written.")
        .add(to_seconds(std::chrono::floor<std::chrono::milliseconds>(now).time_since_epoch()));
    metrics.declare("hangs_total", "Hangs that have been reported.").add(state.hangs);
    if (snapshot.ended) return std::move(metrics).take();

    metrics.declare("hung", "Whether the last looks show a hang.")
        .add(state.verdict.kind == Kind::hung ? 1 : 0);
    metrics.declare("seconds_without_progress", "For how long nothing has advanced.")
        .add(state.seconds_without_progress);
    metrics.declare("verdict", "1 for the verdict on the last looks.");
    for (const auto kind : {Kind::hung, Kind::busy, Kind::slow, Kind::healthy, Kind::unknown})
        metrics.add(kind == state.verdict.kind ? 1 : 0, label("verdict", to_string(kind)));
    metrics.declare("ranks", "Ranks by state.");
    for (const auto kind : {State::running, State::sleeping, State::disk, State::stopped, State::zombie,
                            State::missing, State::unreachable}) {
        const auto count = std::ranges::count_if(
            snapshot.ranks, [&](const Rank& rank) { return rank.process->state == kind; });
        metrics.add(static_cast<double>(count), label("state", to_string(kind)));
    }
    metrics.declare("culprits", "How many ranks the verdict names.")
        .add(static_cast<double>(state.verdict.culprits.size()));
    metrics.declare("culprit", "1 for each of the first ranks that it names.");
    std::size_t named = 0;
    for (const auto& rank : snapshot.ranks) {
        if (state.verdict.culprits.contains(rank.number) && ++named <= most_culprits)
            metrics.add(1, label("rank", std::to_string(rank.number)) + ',' + label("host", rank.host));
    }
    return std::move(metrics).take();
}

}  // namespace ranktop
