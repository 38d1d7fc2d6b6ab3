#include "node/native/call_paths.hpp"

#include <algorithm>
#include <vector>

namespace ranktop::native {
namespace {

constexpr std::size_t max_functions = 16;
constexpr std::uint64_t max_function_size = 1 << 16;

/// Where the code at `entry` jumps to outside its function. Nothing if that may be anywhere.
std::optional<std::vector<Address>> exits_of(Module& module, Address entry) {
    const auto rule = module.rule_at(entry);
    if (!rule || rule->function_end - entry > max_function_size) return std::nullopt;
    const auto body = module.image().at(entry).copy(0, rule->function_end - entry);
    std::vector<Address> exits;
    for (std::size_t i = 0; i < body.size(); ++i) {
        const auto jump = target::jump_at(std::string_view(body).substr(i));
        if (!jump) continue;
        if (!jump->distance) return std::nullopt;
        const Address target = entry + i + *jump->distance;
        if (target >= entry && target < rule->function_end) continue;
        // Bytes that only look like a short jump lead into the middle of a neighbour.
        const auto other = module.rule_at(target);
        const bool is_short = jump->is_short;
        if (other ? !is_short || other->function_start == target
                  : !is_short && !module.image().at(target).empty())
            exits.push_back(target);
    }
    return exits;
}

}  // namespace

bool may_lead_to(Module& module, Address entry, Address function) {
    std::vector<Address> reached{entry};
    for (std::size_t i = 0; i < reached.size(); ++i) {
        if (reached[i] == function || reached.size() > max_functions) return true;
        const auto exits = exits_of(module, reached[i]);
        if (!exits) return true;
        for (const Address target : *exits) {
            if (reached.size() <= max_functions && std::ranges::count(reached, target) == 0)
                reached.push_back(target);
        }
    }
    return false;
}

}  // namespace ranktop::native
