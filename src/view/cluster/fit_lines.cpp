#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/text.hpp"
#include "view/cluster/summary.hpp"
#include "view/cluster/words.hpp"
#include "view/text/phrases.hpp"

namespace ranktop::cluster {
namespace {

std::string obstacle_text(Obstacle obstacle, const Scene& scene) {
    constexpr std::array meanings{"in no partition that would take it",
                                  "without the feature",
                                  "without such GPUs",
                                  "too small",
                                  "down, drained or reserved",
                                  "reserved before it would end",
                                  "of unknown use",
                                  "with too few free GPUs",
                                  "with too few free CPUs",
                                  "with too little free memory"};
    std::string text = meanings.at(static_cast<std::size_t>(obstacle));
    if (obstacle != Obstacle::type || scene.types.empty()) return text;
    std::vector<std::string_view> types;
    types.reserve(scene.types.size());
    for (const auto& gpus : scene.types) types.push_back(gpus.type.empty() ? "untyped" : gpus.type);
    return text + "; the cluster has " + join(types, ", ");
}

std::vector<Line> place_table(std::span<const Fit::Place> places, Time now) {
    std::vector<std::vector<Line>> rows{{Line("NODE", muted), Line("PARTITIONS", muted),
                                         Line("FREE GPUS", muted), Line("CPUS", muted), Line("MEMORY", muted),
                                         Line()}};
    for (const auto& [use, free_gpus] : places) {
        const auto* coming = use->coming;
        const auto remark = coming == nullptr ? ""
                                              : fmt::format("for {}, until {} begins",
                                                            span_text(coming->start - now), coming->name);
        rows.push_back(
            {Line(use->node->name, strong), Line(join(use->node->partitions, ",")),
             Line(std::to_string(free_gpus)), Line(std::to_string(use->free_cpus)),
             Line(use->node->memory_used ? memory_text(use->free_memory) : "?"),
             Line(use->node->state.contains("PLANNED") ? "planned for a waiting job" : remark, muted)});
    }
    return in_columns(rows, 2);
}

}  // namespace

std::vector<Line> fit_lines(const Request& request, const Fit& fit, const Scene& scene, Time now,
                            std::size_t most) {
    std::vector<Line> lines{Line(request.text, strong)};
    const auto places = amount(fit.places.size(), "node");
    if (fit.fits) {
        lines.back().add(" fits now", {Ink::good, true}).add(", with room on " + places);
    } else {
        lines.back().add(" does not fit now", {Ink::error, true});
        if (!fit.places.empty())
            lines.back().add(std::ssize(fit.places) < request.nodes
                                 ? ": there is room on only " + places
                                 : ": the nodes with room are in different partitions");
    }
    if (!fit.places.empty()) {
        std::ranges::move(place_table(std::span(fit.places).first(std::min(most, fit.places.size())), now),
                          std::back_inserter(lines));
        if (fit.places.size() > most)
            lines.emplace_back(fmt::format("and {} more", fit.places.size() - most), muted);
    }
    if (fit.fits) {
        if (scene.pending > 0)
            lines.emplace_back("Waiting jobs of higher priority, or your limits, may still hold it back.",
                               muted);
        return lines;
    }
    if (scene.nodes.empty()) lines.emplace_back("no nodes are known");
    for (const auto& [obstacle, count] : fit.obstacles)
        lines.emplace_back(fmt::format("  {} {}", amount(count, "node"), obstacle_text(obstacle, scene)));
    if (request.gpus > 1 && fit.scattered_gpus >= std::int64_t{request.gpus} * request.nodes)
        lines.emplace_back(fmt::format("{} such GPUs are free, spread over more nodes.", fit.scattered_gpus));
    if (fit.wait_seconds)
        lines.emplace_back(
            fmt::format("By the running jobs' limits there is room in {}, unless others take it.",
                        span_text(*fit.wait_seconds)));
    return lines;
}

}  // namespace ranktop::cluster
