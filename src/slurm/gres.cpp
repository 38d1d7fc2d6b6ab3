#include "slurm/gres.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace ranktop::slurm {
namespace {

using cluster::Gres;

constexpr std::size_t max_entries = 64;

/// Takes the first entry off a list. A comma in parentheses does not end it.
std::string_view take_entry(std::string_view& list) {
    std::size_t end = 0;
    for (bool inside = false; end < list.size() && (inside || (list[end] != ',' && list[end] != ';'));
         ++end) {
        if (list[end] == '(' || list[end] == ')') inside = list[end] == '(';
    }
    const auto entry = list.substr(0, end);
    list.remove_prefix(std::min(end + 1, list.size()));
    return trim(entry);
}

std::vector<int> parse_indices(std::string_view ranges) {
    std::vector<int> indices;
    for (const auto range : split(ranges, ',')) {
        const auto low = parse_number<int>(range.substr(0, range.find('-')));
        const auto high = parse_number<int>(range.substr(range.find('-') + 1));
        if (!low || !high || *high >= cluster::max_gpus_per_node) continue;
        for (int index = std::max(*low, indices.empty() ? 0 : indices.back() + 1); index <= *high; ++index)
            indices.push_back(index);
    }
    return indices;
}

/// The GPUs that have any piece in use, of `2/8,0/8`.
std::vector<int> parse_pieces(std::string_view text) {
    std::vector<int> indices;
    int index = 0;
    for (const auto device : split(text, ',')) {
        if (parse_number<int>(device.substr(0, device.find('/'))) > 0) indices.push_back(index);
        if (++index == cluster::max_gpus_per_node) break;
    }
    return indices;
}

std::optional<Gres::Kind> kind_of(std::string_view name) {
    if (name == "gpu") return Gres::Kind::gpu;
    if (name == "shard") return Gres::Kind::shard;
    if (name == "mps") return Gres::Kind::mps;
    return std::nullopt;
}

void read_detail(std::string_view detail, Gres& gres) {
    if (detail.starts_with("IDX:")) {
        gres.indices = parse_indices(detail.substr(4));
    } else if (detail.starts_with("CNT:")) {
        gres.count = parse_count(detail.substr(4)).value_or(0);
    } else if (detail.contains('/')) {
        gres.indices = parse_pieces(detail);
    }
}

std::optional<Gres> parse_entry(std::string_view entry) {
    if (entry.starts_with("gres/") || entry.starts_with("gres:")) entry.remove_prefix(5);
    const auto kind = kind_of(entry.substr(0, entry.find_first_of(":=(")));
    if (!kind) return std::nullopt;
    std::string_view detail;
    if (const auto open = entry.rfind('('); open != std::string_view::npos && entry.ends_with(')')) {
        detail = entry.substr(open + 1, entry.size() - open - 2);
        entry = entry.substr(0, open);
    }
    auto words = split_words(entry, ":=");
    std::erase_if(words, [](std::string_view word) { return word == "no_consume" || word == "(null)"; });

    Gres gres{.kind = *kind, .count = 1};
    const bool counted_in_detail = detail.starts_with("CNT:");
    const auto count = counted_in_detail ? std::nullopt : parse_count(words.back());
    if (count) words.pop_back();
    if (words.size() > 1) gres.type = words[1];
    read_detail(detail, gres);
    if (!counted_in_detail) gres.count = count.value_or(detail.starts_with("IDX:") ? gres.indices.size() : 1);
    return gres;
}

}  // namespace

std::optional<int> parse_count(std::string_view text) {
    const int shift = text.ends_with('K') ? 10 : text.ends_with('M') ? 20 : 0;
    const auto number = parse_number<std::uint32_t>(text.substr(0, text.size() - (shift > 0 ? 1 : 0)));
    if (!number) return std::nullopt;
    return static_cast<int>(std::min<std::uint64_t>(std::uint64_t{*number} << shift, max_count));
}

std::vector<Gres> parse_gres(std::string_view text) {
    std::vector<Gres> list;
    while (!text.empty() && list.size() < max_entries) {
        if (auto gres = parse_entry(take_entry(text))) list.push_back(std::move(*gres));
    }
    return list;
}

std::vector<Gres> gres_of_tres(std::string_view text) {
    auto list = parse_gres(text);
    for (auto& whole : list) {
        if (!whole.type.empty()) continue;
        for (const auto& part : list) {
            if (part.kind == whole.kind && !part.type.empty()) whole.count -= part.count;
        }
    }
    std::erase_if(list, [](const Gres& gres) { return gres.count <= 0; });
    return list;
}

std::string_view tres_value(std::string_view text, std::string_view name) {
    while (!text.empty()) {
        const auto entry = take_entry(text);
        if (entry.size() > name.size() && entry.starts_with(name) && entry[name.size()] == '=')
            return entry.substr(name.size() + 1);
    }
    return {};
}

}  // namespace ranktop::slurm
