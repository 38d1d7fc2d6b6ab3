#include "model/packed_ranks.hpp"

#include "base/breath.hpp"

namespace ranktop {

std::size_t count_ranks(const Snapshot& look) {
    return look.packed ? look.packed->size() : look.ranks.size();
}

std::shared_ptr<const Snapshot> lightened(std::shared_ptr<const Snapshot> look) {
    if (!look->packed || look->ranks.empty()) return look;
    return std::make_shared<Snapshot>(Snapshot{.job = look->job,
                                               .taken_at = look->taken_at,
                                               .problems = look->problems,
                                               .sources = look->sources,
                                               .extras = look->extras,
                                               .ended = look->ended,
                                               .packed = look->packed});
}

std::shared_ptr<const Snapshot> unpacked(std::shared_ptr<const Snapshot> look) {
    if (!look->packed || !look->ranks.empty()) return look;
    auto whole = std::make_shared<Snapshot>(*look);
    whole->ranks.resize(look->packed->size());
    for (std::size_t index = 0; index < whole->ranks.size(); ++index) {
        breathe();
        look->packed->unpack(index, whole->ranks[index]);
    }
    return whole;
}

}  // namespace ranktop
