#pragma once

#include <string>
#include <string_view>

#include "model/snapshot.hpp"
#include "model/verdict.hpp"

namespace ranktop {
class HeatMap;
struct Drift;
}  // namespace ranktop

// The parts of the page, as markup in which all untrusted text is escaped. One with nothing to show is empty.
namespace ranktop::html {

std::string verdict_card(const Verdict& verdict);
std::string wait_graph(const Verdict& verdict);
/// Of very many stacks it shows those of `culprits`, the largest groups and the smallest.
std::string stack_tree(const Snapshot& snapshot, const RankSet& culprits);
std::string heat_map(const HeatMap& map, const RankSet& culprits);
std::string drift_table(const Drift& drift);

std::string_view page_style();
std::string_view page_script();

}  // namespace ranktop::html
