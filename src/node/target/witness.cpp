#include "node/target/witness.hpp"

#include <algorithm>
#include <cstring>

namespace ranktop::target {
namespace {

// Copying a gap this wide costs less than another transfer, and it cannot hide an unmapped page.
constexpr std::size_t max_gap = 512;

}  // namespace

bool hold_steady(Memory& memory, std::vector<Witness> witnesses, int rounds) {
    struct Run {
        Address start;
        std::size_t size;
        std::size_t place;  ///< In the copy.
    };
    std::ranges::sort(witnesses, {}, &Witness::address);
    std::vector<Run> runs;
    std::vector<std::size_t> places;
    std::size_t total = 0;
    for (const auto& witness : witnesses) {
        if (runs.empty() || witness.address - runs.back().start > runs.back().size + max_gap)
            runs.push_back({witness.address, 0, total});
        Run& run = runs.back();
        run.size = std::max<std::size_t>(run.size, witness.address - run.start + witness.size);
        places.push_back(run.place + (witness.address - run.start));
        total = run.place + run.size;
    }

    std::vector<std::byte> copy(total);
    std::vector<Transfer> transfers;
    transfers.reserve(runs.size());
    for (const auto& run : runs)
        transfers.push_back({run.start, std::span(copy).subspan(run.place, run.size)});

    for (int round = 0; round < rounds; ++round) {
        // Changing the order keeps a loop in the target from falling into step with the reads.
        std::ranges::reverse(transfers);
        if (memory.read(transfers) != transfers.size()) return false;
        for (std::size_t i = 0; i < witnesses.size(); ++i) {
            std::uint64_t value = 0;
            std::memcpy(&value, &copy[places[i]], witnesses[i].size);
            if ((value == witnesses[i].value) != witnesses[i].equal) return false;
        }
    }
    return true;
}

}  // namespace ranktop::target
