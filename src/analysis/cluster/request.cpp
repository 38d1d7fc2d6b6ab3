#include <algorithm>

#include <fmt/core.h>

#include "analysis/cluster/fit.hpp"
#include "base/text.hpp"
#include "model/cluster_units.hpp"

namespace ranktop::cluster {
namespace {

constexpr const char* example =
    "write it like gpu=8,type=a100,mem=200G,cpu=32,nodes=2,time=4h,partition=NAME";

Result<> read_count(std::string_view text, int least, int& count) {
    const auto number = parse_number<int>(text);
    if (!number || *number < least)
        return fail(fmt::format("'{}' is not a whole number from {} up", text, least), example);
    count = *number;
    return {};
}

/// `8`, or as in --gres: `a100:8`.
Result<> read_gpus(std::string_view text, Request& request) {
    if (text.starts_with("gpu:")) text.remove_prefix(4);
    const auto colon = text.rfind(':');
    if (colon != std::string_view::npos) request.type = text.substr(0, colon);
    return read_count(text.substr(colon + 1), 0, request.gpus);
}

Result<> read_pair(const std::string& key, std::string_view value, Request& request) {
    if (key == "gpu" || key == "gpus" || key == "gres") return read_gpus(value, request);
    if (key == "cpu" || key == "cpus") return read_count(value, 1, request.cpus);
    if (key == "node" || key == "nodes") return read_count(value, 1, request.nodes);
    if (key == "mem" || key == "memory") {
        const auto memory = parse_memory(value);
        if (!memory) return fail(fmt::format("'{}' is not an amount of memory", value), example);
        request.memory = *memory;
    } else if (key == "time") {
        request.seconds = parse_time_span(value);
        if (!request.seconds)
            return fail(fmt::format("'{}' is not a time limit", value), "write it like 4h, 90 or 1-12:00:00");
    } else if (key == "type") {
        request.type = value;
    } else if (key == "partition") {
        request.partition = value;
    } else if (key == "reservation") {
        request.reservation = value;
    } else if (key == "feature" || key == "constraint") {
        for (const auto feature : split_words(value, "&")) request.features.emplace_back(feature);
    } else {
        return fail(fmt::format("'{}' is not something to ask for", key),
                    "use gpu, type, cpu, mem, nodes, time, partition, feature or reservation");
    }
    return {};
}

}  // namespace

Result<Request> Request::parse(std::string_view text) {
    Request request{.text = std::string(trim(text))};
    if (request.text.empty()) return fail("nothing is asked for", example);
    for (const auto part : split_words(text, ",;")) {
        // Spaces may stand around an equals sign, or in place of commas.
        const auto pairs = std::ranges::count(part, '=') > 1 ? split_words(part) : std::vector{trim(part)};
        for (const auto pair : pairs) {
            if (pair.empty()) continue;
            const auto equals = pair.find('=');
            const auto value = trim(pair.substr(equals + 1));
            if (equals == std::string_view::npos || value.empty())
                return fail(fmt::format("'{}' has no value", pair), example);
            RANKTOP_TRY(read_pair(lower_case(trim(pair.substr(0, equals))), value, request));
        }
    }
    if (!request.type.empty() && request.gpus == 0) request.gpus = 1;
    return request;
}

}  // namespace ranktop::cluster
