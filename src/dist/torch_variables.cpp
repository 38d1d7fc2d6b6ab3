#include "dist/torch_variables.hpp"

#include <cstdint>

#include <fmt/core.h>

#include "base/text.hpp"
#include "model/host_list.hpp"

namespace ranktop::dist {
namespace {

constexpr std::size_t max_variable_size = 64 << 10;

Result<std::optional<Attendance>> hear_from_all(const Environment& environment, const Place& place,
                                                Duration patience) {
    auto attendance = meet(environment, place, place.host, "torch", Clock::now() + patience);
    if (!attendance && place.hosts) return std::nullopt;
    if (!attendance)
        return fail(attendance.error().cause, attendance.error().remedy + ", or set MASTER_ADDR");
    if (attendance->port != 0) return std::move(*attendance);
    const auto absent = attendance->absent();
    return fail(
        fmt::format("the ranks could not agree on MASTER_ADDR: in {:g} s rank {} heard nothing from {} {}",
                    to_seconds(patience), *place.rank, absent.size() == 1 ? "rank" : "ranks",
                    absent.empty() ? "0" : absent.to_string()),
        "start all ranks this way; if the hosts share no home folder, set RANKTOP_SHARED_DIR to one that "
        "they share, or MASTER_ADDR to rank 0's host");
}

Result<std::string> master_port(const Environment& environment, const Place& place,
                                const std::optional<Attendance>& met) {
    if (const auto given = environment.get("MASTER_PORT")) {
        if (parse_number<std::uint16_t>(trim(*given)) > 0) return std::string(trim(*given));
        return fail(fmt::format("MASTER_PORT is '{}', not a port from 1 to 65535", given->substr(0, 80)),
                    "correct it, or unset it to have one chosen");
    }
    if (met) return std::to_string(met->port);
    return std::to_string(place.is_alone() ? free_port(place) : port_of_job(place));
}

std::string master_address(const Environment& environment, const Place& place,
                           const std::optional<Attendance>& met, std::string& warning) {
    if (const auto given = environment.get("MASTER_ADDR")) return std::string(trim(*given));
    // A workstation's name often does not resolve.
    if (place.is_on_one_host()) return "127.0.0.1";
    if (met) return met->host_of_rank.front();
    if (place.hosts) return place.hosts->front();
    warning =
        "nothing tells on which host rank 0 is, so MASTER_ADDR is 127.0.0.1; set it if the job has other "
        "hosts";
    return "127.0.0.1";
}

void warn_of_unknown_locals(const Place& place, std::string& warning) {
    std::vector<std::string_view> names;
    if (!place.local_rank) names.emplace_back("LOCAL_RANK");
    if (!place.local_size) names.emplace_back("LOCAL_WORLD_SIZE");
    if (names.empty()) return;
    warning += fmt::format("{}the launcher does not give {}; set what the program needs",
                           warning.empty() ? "" : "; ", join(names, " or "));
}

}  // namespace

bool must_agree(const Environment& environment, const Place& place) {
    // Flux and plain PMI do not say how many ranks share this host.
    const bool lacks_counts = !place.local_rank || !place.local_size;
    return place.needs_meeting() &&
           (!environment.has("MASTER_ADDR") || (lacks_counts && place.launcher_in_sight));
}

Result<TorchVariables> torch_variables(const Environment& environment, Place place, Duration patience,
                                       std::optional<Attendance> met) {
    if (!met && must_agree(environment, place)) {
        RANKTOP_LET(attendance, hear_from_all(environment, place, patience));
        met = std::move(attendance);
    }
    if (met) place.learn(met->host_of_rank, "the other ranks");
    if (!place.size)
        return fail(fmt::format("{} is set, but nothing gives the number of ranks", place.rank.source),
                    "set WORLD_SIZE");

    TorchVariables variables;
    auto& settings = variables.settings;
    const auto add = [&](const char* name, const Count& count) {
        if (count) settings.emplace_back(name, std::to_string(*count));
    };
    add("RANK", place.rank);
    add("LOCAL_RANK", place.local_rank);
    add("WORLD_SIZE", place.size);
    add("LOCAL_WORLD_SIZE", place.local_size);
    settings.emplace_back("MASTER_ADDR", master_address(environment, place, met, variables.warning));
    warn_of_unknown_locals(place, variables.warning);
    RANKTOP_LET(port, master_port(environment, place, met));
    settings.emplace_back("MASTER_PORT", port);
    if (place.is_on_one_host()) {
        add("GROUP_RANK", {0});
        add("GROUP_WORLD_SIZE", {1});
    } else if (place.node_index.is_certain() && place.node_count.is_certain()) {
        add("GROUP_RANK", place.node_index);
        add("GROUP_WORLD_SIZE", place.node_count);
    }
    if (auto hosts = met ? compress_hosts(*place.hosts) : "";
        !hosts.empty() && hosts.size() < max_variable_size) {
        settings.emplace_back(hosts_variable, std::move(hosts));
        settings.emplace_back(hosts_job_variable, place.job);
    }
    return variables;
}

}  // namespace ranktop::dist
