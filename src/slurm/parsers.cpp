#include "slurm/parsers.hpp"

#include <algorithm>
#include <span>

#include "base/text.hpp"
#include "model/host_list.hpp"

namespace ranktop::slurm {
namespace {

std::string_view value_of(const std::vector<std::string_view>& words, std::string_view key) {
    for (const auto word : words) {
        if (word.starts_with(key)) return word.substr(key.size());
    }
    return {};
}

}  // namespace

std::vector<Allocation> parse_allocations(std::string_view text) {
    constexpr std::size_t name_field = 7;
    std::vector<Allocation> allocations;
    for (const auto line : split(text, '\n')) {
        const auto fields = split(line, '|');
        if (fields.size() <= name_field) continue;
        const auto user_id = parse_number<unsigned>(fields[2]);
        auto nodes = expand_hosts(fields[5]);
        if (!parse_number<unsigned>(fields[0]) || !user_id || !nodes) continue;
        allocations.push_back({.id = std::string(fields[0]),
                               .label = std::string(fields[1]),
                               .user_id = *user_id,
                               .user = std::string(fields[3]),
                               .state = std::string(fields[4]),
                               .nodes = std::move(*nodes),
                               .reason = std::string(fields[6]),
                               .name = join(std::span(fields).subspan(name_field), "|")});
    }
    return allocations;
}

std::optional<std::string> find_step_of_srun(std::string_view text, std::string_view host,
                                             const std::vector<int>& pids) {
    for (const auto line : split(text, '\n')) {
        const auto words = split_words(line);
        const auto srun = value_of(words, "SrunHost:Pid=");
        const auto colon = srun.rfind(':');
        const auto pid = parse_number<int>(srun.substr(colon + 1));
        if (pid && std::ranges::count(pids, *pid) > 0 &&
            short_host_name(srun.substr(0, colon)) == short_host_name(host)) {
            return std::string(value_of(words, "StepId="));
        }
    }
    return std::nullopt;
}

// The lines that count read "Node 0 (node01), 2 task(s): 0 2".
std::vector<RankHost> parse_layout(std::string_view text) {
    std::vector<RankHost> layout;
    for (const auto line : split(text, '\n')) {
        const auto words = split_words(line, " \t(),:");
        if (words.size() < 6 || words[0] != "Node" || !is_host_name(words[2])) continue;
        for (const auto task : split_words(line.substr(line.rfind(':') + 1))) {
            if (const auto rank = parse_number<int>(task); rank >= 0)
                layout.push_back({*rank, std::string(words[2])});
        }
    }
    return layout;
}

}  // namespace ranktop::slurm
