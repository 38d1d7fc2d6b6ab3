#include "analysis/rules/rules.hpp"

namespace ranktop::hang {

std::optional<Cause> full_pipe_rule(const Subject& subject) {
    if (!subject.waits(Wait::Kind::pipe_write)) return std::nullopt;
    return Cause{"full_pipe", Grip::blocked, "is " + describe(*subject.wait),
                 "find what should be reading that pipe on {host}: the launcher, a 'tee' or a pager"};
}

}  // namespace ranktop::hang
