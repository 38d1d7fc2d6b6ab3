#pragma once

#include <memory>
#include <set>
#include <unordered_set>
#include <utility>
#include <vector>

#include "base/clock.hpp"
#include "model/snapshot.hpp"

namespace ranktop::agent {

/// Looks up the text of the lines that stacks show. The viewer's host may not have the files, and they may be
/// on a mount that hangs, so a thread of its own reads them here.
class SourceReader {
public:
    using Found = std::vector<std::pair<SourcePlace, SourceLine>>;

    /// Notes the lines of a process's stacks that have not been asked for before.
    void want(ProcessId id, const Process& process);

    /// The lines found since the last call. Those that take past the deadline come with a later one.
    Found take(Deadline deadline);

private:
    struct Batch;

    std::set<SourcePlace> asked_;
    std::unordered_set<Stack> stacks_seen_;
    std::vector<std::pair<SourcePlace, ProcessId>> waiting_;
    std::shared_ptr<Batch> running_;
};

}  // namespace ranktop::agent
