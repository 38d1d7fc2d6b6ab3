#include "analysis/hang/stragglers.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "base/breath.hpp"

namespace ranktop::hang {
namespace {

constexpr double least_gap = 0.3;
constexpr double least_gap_in_each_half = 0.15;
constexpr double least_standard_errors = 2.6;

struct Tally {
    double outside = 0;
    double seen = 0;

    void add(std::span<const Seen> looks) {
        outside += static_cast<double>(std::ranges::count(looks, Seen::outside));
        seen += static_cast<double>(std::ssize(looks) - std::ranges::count(looks, Seen::not_at_all));
    }
    [[nodiscard]] double share() const { return seen == 0 ? 0 : outside / seen; }
};

struct Entry {
    const Standing* standing = nullptr;
    Tally tally;
};

/// `part` picks the looks.
Tally pooled(std::span<const Entry> entries, const auto& part) {
    Tally tally;
    for (const auto& entry : entries) tally.add(part(std::span(entry.standing->seen)));
    return tally;
}

/// There are few distinct shares, so this deals the entries out, which keeps equal ones in order.
std::vector<Entry> by_falling_share(std::span<const Entry> entries) {
    std::map<double, std::size_t, std::greater<>> places;
    for (const auto& entry : entries) ++places[entry.tally.share()];
    for (std::size_t next = 0; auto& [share, place] : places) place = std::exchange(next, next + place);
    std::vector<Entry> sorted(entries.size());
    for (const auto& entry : entries) sorted[places[entry.tally.share()]++] = entry;
    return sorted;
}

/// A rank that hands out work waits for whoever is next, and that is no fault of theirs.
bool serves_others(const Entry& entry) {
    const auto& comm = entry.standing->rank->comm;
    if (comm && std::ranges::any_of(comm->pending, &PendingMessage::any_source)) return true;
    return !entry.standing->waits_in_collectives;
}

}  // namespace

std::optional<Stragglers> find_stragglers(std::span<const Standing> standings) {
    std::vector<Entry> entries;
    for (const auto& standing : standings) {
        if (standing.stance != Stance::advancing && standing.stance != Stance::working) continue;
        breathe();
        Entry entry{&standing};
        entry.tally.add(standing.seen);
        if (entry.tally.seen >= 4) entries.push_back(entry);
    }
    if (entries.size() < 2) return std::nullopt;
    entries = by_falling_share(entries);
    const auto gap_at = [&](std::size_t cut) {
        return entries[cut - 1].tally.share() - entries[cut].tally.share();
    };
    std::size_t cut = 1;
    for (std::size_t i = 2; i < entries.size(); ++i) cut = gap_at(i) > gap_at(cut) ? i : cut;

    const auto slow = std::span(entries).first(cut);
    const auto rest = std::span(entries).subspan(cut);
    const auto variance = [](const Tally& tally) {
        const double share = (tally.outside + 0.5) / (tally.seen + 1);
        return share * (1 - share) / tally.seen;
    };
    const double error = std::sqrt(variance(slow.back().tally) + variance(rest.front().tally));
    if (gap_at(cut) < std::max(least_gap, least_standard_errors * error)) return std::nullopt;
    if (slow.size() > rest.size() && std::ranges::all_of(rest, serves_others)) return std::nullopt;

    const auto gap_in = [&](const auto& part) {
        return pooled(slow, part).share() - pooled(rest, part).share();
    };
    const auto all = [](std::span<const Seen> looks) { return looks; };
    if (gap_in([](std::span<const Seen> looks) { return looks.first(looks.size() / 2); }) <
            least_gap_in_each_half ||
        gap_in([](std::span<const Seen> looks) { return looks.subspan(looks.size() / 2); }) <
            least_gap_in_each_half)
        return std::nullopt;
    Stragglers stragglers{.their_waiting = 1 - pooled(slow, all).share(),
                          .others_waiting = 1 - pooled(rest, all).share()};
    for (const auto& entry : slow) stragglers.ranks.insert(entry.standing->number());
    return stragglers;
}

}  // namespace ranktop::hang
