#include "model/snapshot.hpp"

namespace ranktop {

const SourceLine* Snapshot::source_of(const Frame& frame) const {
    if (!sources || !frame.line) return nullptr;
    const auto found = sources->find({frame.file, *frame.line});
    return found == sources->end() ? nullptr : &found->second;
}

}  // namespace ranktop
