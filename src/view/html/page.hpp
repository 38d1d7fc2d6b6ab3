#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/snapshot.hpp"
#include "model/verdict.hpp"

namespace ranktop {
struct Drift;
}

namespace ranktop::html {

/// How every page starts, by which we know a file as our own.
inline constexpr std::string_view page_start = "<!doctype html>\n<!-- ranktop report -->\n";

struct PageFacts {
    const Snapshot* shown = nullptr;  ///< Whose stacks it shows, as `as_asked` gives it.
    const Verdict* verdict = nullptr;
    const Drift* drift = nullptr;    ///< Null if that is not known.
    std::vector<std::string> notes;  ///< Sentences on where the samples come from.
    std::vector<Error> problems;     ///< Beyond those of the snapshot.
};

/// One self-contained page about a job. Its size does not grow with the number of samples.
class Page {
public:
    /// `native` is whether the flame graph has the native frames of Python threads.
    explicit Page(bool native = false);
    ~Page();
    Page(const Page&) = delete;
    Page& operator=(const Page&) = delete;

    /// Takes the job's snapshots in turn, each with the verdict at its time. `stood_for` is given where
    /// samples were taken only when something changed.
    void add(const Snapshot& snapshot, Verdict::Kind verdict, std::optional<Duration> stood_for = {});

    /// At least one snapshot must have been added.
    [[nodiscard]] std::string render(const PageFacts& facts) const;

private:
    struct History;
    std::unique_ptr<History> history_;
};

}  // namespace ranktop::html
