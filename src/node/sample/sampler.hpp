#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/clock.hpp"
#include "model/extras.hpp"
#include "model/process.hpp"

namespace ranktop {

struct SampleOptions {
    bool may_stop = true;  ///< Whether a running thread may be stopped for a moment to get an exact stack.
    bool want_stacks = true;
    Extras extras;
};

/// Reads the processes of one host again and again, keeping what makes the next read cheap.
class Sampler {
public:
    Sampler();
    ~Sampler();
    Sampler(const Sampler&) = delete;
    Sampler& operator=(const Sampler&) = delete;

    /// One entry per target, in order, by the deadline. A target that cannot be read has an `error` and
    /// whatever /proc still gives. `children` is left empty. Processes that are not asked for are forgotten.
    std::vector<Process> sample(std::span<const ProcessId> targets, const SampleOptions& options,
                                Deadline deadline);

private:
    struct Implementation;
    std::unique_ptr<Implementation> implementation_;
};

}  // namespace ranktop
