#include <map>

#include <fmt/core.h>

#include "analysis/rules/deadlocks.hpp"
#include "base/breath.hpp"
#include "base/text.hpp"

namespace ranktop::hang {
namespace {

using ValueOf = std::optional<std::string> (*)(const Standing&, const Party&, int size);

std::optional<std::string> size_of(const Standing& standing, const Party& party, int /*size*/) {
    const auto* open = open_collective(standing, party);
    const bool may_differ =
        party.operation.contains("all_to_all") || party.operation == "gather" || party.operation == "scatter";
    if (open == nullptr || open->sizes.empty() || may_differ) return std::nullopt;
    return open->sizes;
}

std::optional<std::string> root_of(const Standing& standing, const Party& party, int size) {
    const auto* open = open_collective(standing, party);
    std::optional<long> root = open == nullptr ? std::nullopt : open->root;
    const auto operation = lower_case(party.operation);
    if (!root && standing.wait->library == "MPI") root = argument_of(standing, "root", size);
    if (!root && (operation == "broadcast" || operation == "scatter"))
        root = argument_of(standing, "src", size);
    if (!root && (operation == "reduce" || operation == "gather")) root = argument_of(standing, "dst", size);
    return root ? std::optional(fmt::format("rank {} as the root", *root)) : std::nullopt;
}

std::optional<std::string> line_of(const Standing& standing, const Party& /*party*/, int /*size*/) {
    const auto place = standing.place();
    if (!place || !place->line) return std::nullopt;
    return fmt::format("the call at {}:{}", base_name(place->file), *place->line);
}

std::optional<Deadlock> compare(const Party& party, ValueOf value_of, std::string_view what, int size) {
    std::map<std::string, RankSet> by_value;
    for (const auto* member : party.members) {
        breathe();
        const auto value = value_of(*member, party, size);
        if (!value) return std::nullopt;
        by_value[*value].insert(member->number());
    }
    if (by_value.size() < 2) return std::nullopt;
    std::vector<RankSet> sides;
    std::vector<std::string> parts;
    for (const auto& [value, ranks] : by_value) {
        sides.push_back(ranks);
        if (parts.size() < 3) parts.push_back(say(ranks, "has " + value));
    }
    return Deadlock{.cause = "mismatch",
                    .culprits = smaller_sides(sides),
                    .certain = party.number.has_value(),
                    .summary = fmt::format("the ranks disagree about the {} of {}: {}", what, party.operation,
                                           join(parts, ", but ")),
                    .next = fmt::format("give every rank the same {}", what)};
}

}  // namespace

std::optional<Deadlock> argument_rule(const Knot& knot, const Situation& situation) {
    const Party& party = *knot.front();
    if (knot.size() != 1 || party.kind != Party::Kind::collective) return std::nullopt;
    if (auto deadlock = compare(party, size_of, "size", situation.size)) return deadlock;
    if (auto deadlock = compare(party, root_of, "root", situation.size)) return deadlock;
    // With no network to blame, calls from different lines differ in an argument that cannot be seen.
    if (party.number || !situation.is_on_one_host()) return std::nullopt;
    return compare(party, line_of, "communicator, root or size", situation.size);
}

}  // namespace ranktop::hang
