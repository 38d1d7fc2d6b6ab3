#include "analysis/hang/knots.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "base/breath.hpp"

namespace ranktop::hang {
namespace {

using Graph = std::vector<std::vector<std::size_t>>;

/// The parties, then one node for all ranks outside them, then one that leads to everything.
Graph wait_graph(std::span<const Party> parties, int size) {
    const std::size_t outside = parties.size();
    const std::size_t anyone = outside + 1;
    std::vector<std::size_t> node_of(size, outside);
    for (std::size_t i = 0; i < parties.size(); ++i) {
        for (const auto* member : parties[i].members) node_of[member->number()] = i;
    }
    Graph graph(anyone + 1);
    graph[anyone].resize(outside + (std::ranges::count(node_of, outside) == 0 ? 0 : 1));
    std::iota(graph[anyone].begin(), graph[anyone].end(), 0);
    for (std::size_t i = 0; i < parties.size(); ++i) {
        breathe();
        auto& edges = graph[i];
        if (!parties[i].awaited) edges.push_back(anyone);
        for (const auto [first, last] :
             parties[i].awaited ? parties[i].awaited->ranges() : std::span<const RankSet::Range>()) {
            for (int rank = std::max(first, 0); rank <= std::min(last, size - 1); ++rank) {
                if (edges.empty() || edges.back() != node_of[rank]) edges.push_back(node_of[rank]);
            }
        }
    }
    return graph;
}

/// Appends the nodes that can be reached from `start` and were not yet seen, each after those that it leads
/// to.
void visit(const Graph& graph, std::size_t start, std::vector<bool>& seen, std::vector<std::size_t>& order) {
    std::vector<std::pair<std::size_t, std::size_t>> path;
    if (!seen[start]) path.emplace_back(start, 0);
    seen[start] = true;
    while (!path.empty()) {
        breathe();
        auto& [node, next] = path.back();
        if (next == graph[node].size()) {
            order.push_back(node);
            path.pop_back();
        } else if (const auto target = graph[node][next++]; !seen[target]) {
            seen[target] = true;
            path.emplace_back(target, 0);
        }
    }
}

/// Kosaraju's algorithm: the number of each node's strongly connected component.
std::vector<std::size_t> components_of(const Graph& graph) {
    Graph reversed(graph.size());
    std::vector<bool> seen(graph.size());
    std::vector<std::size_t> order;
    for (std::size_t node = 0; node < graph.size(); ++node) {
        for (const auto target : graph[node]) reversed[target].push_back(node);
        visit(graph, node, seen, order);
    }
    seen.assign(graph.size(), false);
    std::vector<std::size_t> components(graph.size());
    for (const auto root : std::views::reverse(order)) {
        std::vector<std::size_t> members;
        visit(reversed, root, seen, members);
        for (const auto member : members) components[member] = root;
    }
    return components;
}

}  // namespace

std::vector<Knot> find_knots(std::span<const Party> parties, int size) {
    const auto graph = wait_graph(parties, size);
    const auto components = components_of(graph);
    std::vector<bool> has_way_out(graph.size());
    for (std::size_t node = 0; node < graph.size(); ++node) {
        for (const auto target : graph[node]) {
            if (components[target] != components[node]) has_way_out[components[node]] = true;
        }
    }
    std::vector<Knot> knots(graph.size());
    for (std::size_t i = 0; i < parties.size(); ++i) {
        if (!has_way_out[components[i]]) knots[components[i]].push_back(&parties[i]);
    }
    std::erase_if(knots, [](const Knot& knot) { return knot.empty(); });
    return knots;
}

}  // namespace ranktop::hang
