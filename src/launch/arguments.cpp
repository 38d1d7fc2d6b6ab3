#include "launch/arguments.hpp"

#include <algorithm>

#include "base/base64.hpp"
#include "base/text.hpp"
#include "model/host_identity.hpp"
#include "model/host_list.hpp"
#include "model/rank_set.hpp"

namespace ranktop::launch {
namespace {

std::optional<int> count_option(Arguments arguments, std::initializer_list<std::string_view> names) {
    const auto count = parse_number<int>(option_value(arguments, names).value_or(""));
    return count > 0 && count <= max_job_size ? count : std::nullopt;
}

/// Cuts off the program and its options, as far as one can without knowing which of the launcher's take a
/// value.
Arguments own_options(Arguments arguments) {
    int values_due = 0;
    bool seen_option = false;
    for (std::size_t i = 1; i < arguments.size(); ++i) {
        const std::string_view word = arguments[i];
        if (word.starts_with('-')) {
            seen_option = true;
            values_due = word.contains('=') ? 0 : word.ends_with("mca") || word.ends_with("env") ? 2 : 1;
        } else if (seen_option && (values_due-- == 0 || word.ends_with(".py"))) {
            return arguments.first(i);
        }
    }
    return arguments;
}

std::optional<int> planned_size(Arguments arguments) {
    if (const auto per_node = count_option(arguments, {"nproc-per-node", "nproc_per_node"})) {
        const auto nodes = option_value(arguments, {"nnodes"}) ? count_option(arguments, {"nnodes"}) : 1;
        if (!nodes || *nodes > max_job_size / *per_node) return std::nullopt;
        return *per_node * *nodes;
    }
    // mpirun runs several programs as one job when colons part them.
    int total = 0;
    while (!arguments.empty()) {
        const auto length =
            static_cast<std::size_t>(std::ranges::find(arguments.subspan(1), ":") - arguments.begin());
        const auto count = count_option(arguments.first(length), {"n", "np"});
        if (!count || total + *count > max_job_size) return std::nullopt;
        total += *count;
        arguments = arguments.subspan(length);
    }
    return total;
}

/// DeepSpeed hands each node `{"node01": [0, 1], "node02": [0, 1]}` in base64.
std::vector<std::string> deepspeed_hosts(std::string_view world_info) {
    const auto text = decode_base64(world_info).value_or("");
    const auto pieces = split(text, '"');
    std::vector<std::string> hosts;
    for (std::size_t i = 1; i < pieces.size(); i += 2) hosts.emplace_back(pieces[i]);
    return hosts;
}

std::string rankfile_of(Arguments arguments) {
    if (const auto file = option_value(arguments, {"rankfile", "rf"})) return std::string(*file);
    const auto mapping = option_value(arguments, {"map-by"}).value_or("");
    if (!mapping.starts_with("rankfile")) return {};
    for (const auto modifier : split(mapping, ':')) {
        if (modifier.starts_with("file=") || modifier.starts_with("FILE="))
            return std::string(modifier.substr(5));
    }
    return {};
}

Identity rendezvous_of(Arguments arguments) {
    if (option_value(arguments, {"nnodes"}).value_or("1") == "1") return {};
    auto identity =
        endpoint_identity(option_value(arguments, {"rdzv-endpoint", "rdzv_endpoint"}).value_or(""));
    if (identity.host.empty()) {
        identity.host = option_value(arguments, {"master-addr", "master_addr"}).value_or("");
        identity.port = option_value(arguments, {"master-port", "master_port"}).value_or("");
    }
    if (!is_host_name(identity.host) || is_loopback(identity.host)) return {};
    identity.label =
        "rendezvous:" + std::string(option_value(arguments, {"rdzv-id", "rdzv_id"}).value_or(""));
    return identity;
}

}  // namespace

LaunchPlan read_launch_plan(Arguments command) {
    const auto arguments = own_options(command);
    LaunchPlan plan{
        .size = planned_size(command),
        .hosts = deepspeed_hosts(option_value(arguments, {"world_info"}).value_or("")),
        .hostfile = std::string(
            option_value(arguments, {"hostfile", "machinefile", "default-hostfile", "f"}).value_or("")),
        .rankfile = rankfile_of(arguments),
        .rendezvous = rendezvous_of(arguments),
    };
    for (const auto entry : split_words(option_value(arguments, {"H", "host", "hosts"}).value_or(""), ",")) {
        plan.hosts.emplace_back(entry.substr(0, entry.find(':')));
    }
    std::erase_if(plan.hosts, [](const std::string& host) { return !is_host_name(host); });
    return plan;
}

std::optional<std::string_view> option_value(Arguments arguments,
                                             std::initializer_list<std::string_view> names) {
    for (std::size_t i = 1; i < arguments.size(); ++i) {
        std::string_view word = arguments[i];
        if (!word.starts_with('-')) continue;
        word.remove_prefix(word.starts_with("--") ? 2 : 1);
        const auto equals = word.find('=');
        if (std::ranges::count(names, word.substr(0, equals)) == 0) continue;
        if (equals != std::string_view::npos) return word.substr(equals + 1);
        if (i + 1 < arguments.size()) return arguments[i + 1];
    }
    return std::nullopt;
}

std::optional<std::string> ssh_destination(Arguments arguments) {
    constexpr std::string_view takes_value = "BbcDEeFIiJLlmOoPpQRSWw";
    for (std::size_t i = 1; i < arguments.size(); ++i) {
        const std::string_view word = arguments[i];
        if (!word.starts_with('-')) return is_host_name(word) ? std::optional(arguments[i]) : std::nullopt;
        if (word.find_first_of(takes_value) == word.size() - 1) ++i;
    }
    return std::nullopt;
}

std::vector<std::string> expand_orte_nodes(std::string_view list) {
    // Rewritten in Slurm's notation, where the low bound of a range carries the number of digits.
    const auto pieces = split(list.substr(0, list.find('@')), '[');
    std::string rewritten(pieces.front());
    for (const auto piece : std::span(pieces).subspan(1)) {
        const auto colon = piece.find(':');
        const auto close = piece.find(']');
        const auto width = parse_number<std::size_t>(piece.substr(0, colon));
        if (!width || *width > 20 || close == std::string_view::npos || close < colon) return {};
        std::vector<std::string> ranges;
        for (const auto range : split(piece.substr(colon + 1, close - colon - 1), ',')) {
            const auto digits = std::min(range.find('-'), range.size());
            ranges.push_back(std::string(*width - std::min(*width, digits), '0').append(range));
        }
        rewritten.append("[").append(join(ranges, ",")).append(piece.substr(close));
    }
    return expand_hosts(rewritten).value_or(std::vector<std::string>{});
}

}  // namespace ranktop::launch
