#include "node/procfs/relations.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace ranktop::procfs {

std::vector<int> children_of(const ProcessDir& process) {
    std::vector<int> children;
    for (const int tid : list_numbered("task", process.descriptor()).value_or(std::vector<int>{})) {
        const auto listed = process.read(fmt::format("task/{}/children", tid)).value_or("");
        for (const auto word : split_words(listed)) children.push_back(parse_number<int>(word).value_or(0));
    }
    return children;
}

bool shares_our_network(const ProcessDir& process) {
    static const auto ours = read_link("/proc/self/ns/net").value_or("");
    return read_link("ns/net", process.descriptor()).value_or("") == ours;
}

}  // namespace ranktop::procfs
