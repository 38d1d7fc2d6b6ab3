#include "node/python/evidence.hpp"

namespace ranktop::python {
namespace {

// A busy loop reuses a few addresses in turn, so one more look would too often find a wrong value again.
constexpr int first_rounds = 4;
constexpr int later_rounds = 12;
constexpr int max_attempts = 3;  // After the first, for one reading.
constexpr int max_repeats = 48;  // For all readings.

struct Claim {
    std::size_t index;
    Evidence evidence;
};

/// Checks many claims at the cost of one, and halves the set only where that fails.
void find_unsteady(target::Memory& memory, std::span<const Claim> claims,
                   std::vector<std::size_t>& unsteady) {
    Evidence all;
    for (const auto& claim : claims) all.insert(all.end(), claim.evidence.begin(), claim.evidence.end());
    if (all.empty() || target::hold_steady(memory, std::move(all), first_rounds)) return;
    if (claims.size() == 1) {
        unsteady.push_back(claims.front().index);
        return;
    }
    find_unsteady(memory, claims.first(claims.size() / 2), unsteady);
    find_unsteady(memory, claims.subspan(claims.size() / 2), unsteady);
}

}  // namespace

std::vector<std::size_t> read_steadily(target::PageCache& memory, std::size_t count, const Reading& read) {
    std::vector<Claim> claims;
    std::vector<std::size_t> doubtful;
    for (std::size_t index = 0; index < count; ++index) {
        if (auto evidence = read(memory, index))
            claims.push_back({index, std::move(*evidence)});
        else
            doubtful.push_back(index);
    }
    find_unsteady(memory.source(), claims, doubtful);

    // A reading made alone is checked within microseconds, which few changes are quick enough to spoil.
    int repeats = 0;
    std::erase_if(doubtful, [&](std::size_t index) {
        for (int attempt = 0; attempt < max_attempts && repeats < max_repeats; ++attempt, ++repeats) {
            target::PageCache fresh(memory.source());
            auto evidence = read(fresh, index);
            if (evidence && target::hold_steady(memory.source(), std::move(*evidence), later_rounds))
                return true;
        }
        return false;
    });
    return doubtful;
}

}  // namespace ranktop::python
