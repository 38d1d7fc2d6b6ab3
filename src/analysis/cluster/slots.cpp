#include "analysis/cluster/slots.hpp"

#include <algorithm>
#include <climits>

namespace ranktop::cluster {
namespace {

using Use = Slot::Use;

struct Claim {
    const Gres* gres;
    const Job* job;  ///< Null for the node's own report.
};

bool suits(const Slot& slot, const Gres& gres) {
    return gres.type.empty() || slot.type.empty() || slot.type == gres.type;
}

std::vector<Claim> claims_on(const Node& node, std::span<const Holding> holdings) {
    std::vector<Claim> claims;
    if (node.gres_used) {
        for (const auto& gres : *node.gres_used) claims.push_back({&gres, nullptr});
    }
    for (const auto& holding : holdings) {
        for (const auto& gres : holding.gres) claims.push_back({&gres, holding.job});
    }
    return claims;
}

/// Slurm numbers the GPUs across types, and says which type a number has only while it is in use.
std::vector<Slot> typed_slots(const Node& node, std::span<const Claim> claims) {
    std::vector<Slot> slots;
    for (const auto& gres : node.gres) {
        if (gres.kind == Gres::Kind::gpu) slots.insert(slots.end(), gres.count, {.type = gres.type});
    }
    std::vector<bool> pinned(slots.size());
    for (const auto& claim : claims) {
        if (claim.gres->kind != Gres::Kind::gpu || claim.gres->type.empty()) continue;
        for (const std::size_t index : claim.gres->indices) {
            if (index >= slots.size() || pinned[index]) continue;
            pinned[index] = true;
            for (std::size_t other = 0; other < slots.size() && slots[index].type != claim.gres->type;
                 ++other) {
                if (!pinned[other] && slots[other].type == claim.gres->type)
                    std::swap(slots[index], slots[other]);
            }
        }
    }
    return slots;
}

class Assigner {
public:
    Assigner(const Node& node, std::span<const Claim> claims)
        : node_(node),
          slots_(typed_slots(node, claims)),
          unplaced_(node.gres_used ? total_of(*node.gres_used, Gres::Kind::gpu) : INT_MAX) {}

    void hold_named(const Claim& claim) {
        for (const std::size_t index : claim.gres->indices) {
            if (index >= slots_.size() || !hold(slots_[index])) continue;
            auto*& holder = slots_[index].job;
            if (holder == nullptr || holder->phase != Phase::running) holder = claim.job;
        }
    }

    /// For the node's own count: holds more until so many of the type are held.
    void hold_counted(const Gres& gres) {
        auto missing = gres.count - std::ranges::count_if(slots_, [&](const Slot& slot) {
                           return slot.use == Use::held && suits(slot, gres);
                       });
        for (auto& slot : slots_) {
            if (missing > 0 && slot.use == Use::free && suits(slot, gres) && hold(slot)) --missing;
        }
    }

    void give_counted(const Claim& claim) {
        int missing = claim.gres->count;
        for (const auto use : {Use::held, Use::free}) {
            for (auto& slot : slots_) {
                if (missing == 0) return;
                if (slot.use != use || slot.job != nullptr || !suits(slot, *claim.gres) || !hold(slot))
                    continue;
                slot.job = claim.job;
                --missing;
            }
        }
    }

    void hold_the_rest() {
        if (!node_.gres_used) return;
        for (auto& slot : slots_) hold(slot);
    }

    void share(const Claim& claim);
    std::vector<Slot> take() { return std::move(slots_); }

private:
    bool hold(Slot& slot) {
        if (slot.use == Use::free && unplaced_ > 0) {
            slot.use = Use::held;
            --unplaced_;
        }
        return slot.use == Use::held;
    }

    const Node& node_;
    std::vector<Slot> slots_;
    int unplaced_;
};

void Assigner::share(const Claim& claim) {
    const auto& gres = *claim.gres;
    if (gres.count == 0 || slots_.empty()) return;
    const auto take = [&](Slot& slot) {
        slot.use = Use::shared;
        if (slot.job == nullptr) slot.job = claim.job;
    };
    // Without numbers, it is the fewest GPUs that have so many pieces.
    const auto pieces_each = std::max<long>(total_of(node_.gres, gres.kind) / std::ssize(slots_), 1);
    auto missing =
        gres.indices.empty() ? (gres.count + pieces_each - 1) / pieces_each : std::ssize(gres.indices);
    for (const std::size_t index : gres.indices) {
        if (index >= slots_.size() || slots_[index].use == Use::held || !suits(slots_[index], gres)) continue;
        take(slots_[index]);
        --missing;
    }
    for (const auto use : {Use::shared, Use::free}) {
        for (std::size_t index = 0; index < slots_.size() && missing > 0; ++index) {
            const bool counted = std::ranges::binary_search(gres.indices, static_cast<int>(index));
            if (slots_[index].use != use || counted || !suits(slots_[index], gres)) continue;
            take(slots_[index]);
            --missing;
        }
    }
}

}  // namespace

std::vector<Slot> assign_slots(const Node& node, std::span<const Holding> holdings) {
    if (node.gres.empty()) return {};
    const auto claims = claims_on(node, holdings);
    Assigner assigner(node, claims);
    const auto is_whole = [](const Claim& claim) { return claim.gres->kind == Gres::Kind::gpu; };
    for (const auto& claim : claims) {
        if (is_whole(claim)) assigner.hold_named(claim);
    }
    // Claims with a type come first, as the others can take what is left.
    for (const bool typed : {true, false}) {
        for (const auto& claim : claims) {
            if (!is_whole(claim) || claim.gres->type.empty() == typed) continue;
            if (claim.job == nullptr && typed) assigner.hold_counted(*claim.gres);
            if (claim.job != nullptr && claim.gres->indices.empty()) assigner.give_counted(claim);
        }
    }
    assigner.hold_the_rest();
    for (const auto& claim : claims) {
        if (!is_whole(claim)) assigner.share(claim);
    }
    return assigner.take();
}

}  // namespace ranktop::cluster
