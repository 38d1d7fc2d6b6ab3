#include "cli/rank/check_output.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/json_writer.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "dist/check/links.hpp"
#include "model/host_list.hpp"

namespace ranktop::cli {
namespace {

using dist::CheckReport;
using dist::Fault;
using dist::HostLink;

constexpr std::size_t max_link_rows = 28;

const char* name_of(HostLink::State state) {
    return std::array{"ok", "slow", "silent"}.at(static_cast<std::size_t>(state));
}

const char* name_of(Fault::Kind kind) {
    return std::array{"slow", "silent", "wrong", "unfinished"}.at(static_cast<std::size_t>(kind));
}

/// Where there are too many, the worst.
std::string link_table(const CheckReport& report) {
    auto links = report.links;
    if (links.size() > max_link_rows) {
        std::ranges::sort(links, {}, [](const HostLink& link) {
            return std::pair(link.state == HostLink::State::ok, link.bandwidth);
        });
        links.resize(max_link_rows);
    }
    std::size_t width = 4;
    for (const auto& host : report.hosts) width = std::max(width, host.size());
    std::string text = "\n";
    const auto add_row = [&](std::array<std::string_view, 5> cells) {
        const auto row = fmt::format("{:<{}}  {:<{}}  {:>10}  {:>11}  {}", cells[0], width, cells[1], width,
                                     cells[2], cells[3], cells[4]);
        text.append(printable(trim(row))).append("\n");
    };
    add_row({"host", "peer", "latency", "bandwidth", ""});
    for (const auto& link : links) {
        add_row({report.hosts[link.first], report.hosts[link.second],
                 link.latency ? dist::latency_text(*link.latency) : "-",
                 link.bandwidth ? dist::bandwidth_text(*link.bandwidth) : "-",
                 link.state == HostLink::State::ok ? "" : name_of(link.state)});
    }
    if (links.size() < report.links.size())
        text += fmt::format("and {} no worse\n", count_of(report.links.size() - links.size(), "link"));
    return text;
}

std::string collectives_text(const CheckReport& report) {
    std::vector<std::string> parts;
    parts.reserve(report.collectives.size());
    for (const auto& [name, wrong] : report.collectives)
        parts.push_back(fmt::format("{} {}", name, wrong.empty() ? "ok" : "WRONG"));
    return parts.empty() ? "not checked" : join(parts, ", ");
}

}  // namespace

std::string check_text(const CheckReport& report) {
    const auto ranks = report.world_size ? count_of(*report.world_size, "rank") : "ranks";
    const auto hosts = report.hosts.empty() ? "" : " on " + compress_hosts(report.hosts);
    const auto first_line = split(report.mpi, '\n').front();
    const auto version = join(split_words(first_line.substr(0, first_line.find(", package"))), " ");
    auto text =
        fmt::format("job          {}\nMPI          {} ({})\ncollectives  {}\n", printable(ranks + hosts),
                    printable(version), printable(report.mpi_path), collectives_text(report));
    if (!report.links.empty()) text += link_table(report);
    text += report.faults.empty() ? "\nok: no fault found\n" : "\n";
    for (const auto& fault : report.faults) text += "fault: " + printable(fault.summary) + '\n';
    return text;
}

std::string check_json(const CheckReport& report) {
    JsonWriter json;
    json.open_object().key("schema").value(1).key("ok").value(report.faults.empty());
    json.key("world_size").value(report.world_size);
    json.key("mpi").string_or_null(report.mpi).key("mpi_library").string_or_null(report.mpi_path);
    json.key("hosts").strings(report.hosts);
    json.key("collectives").open_array();
    for (const auto& [name, wrong] : report.collectives) {
        json.open_object().key("name").string(name).key("ok").value(wrong.empty());
        json.key("wrong_ranks").string_or_null(wrong.to_string()).close_object();
    }
    json.close_array().key("links").open_array();
    for (const auto& link : report.links) {
        json.open_object().key("hosts").strings(
            std::array{report.hosts[link.first], report.hosts[link.second]});
        json.key("state").string(name_of(link.state)).key("latency_seconds").value(link.latency);
        json.key("bytes_per_second").value(link.bandwidth).close_object();
    }
    json.close_array().key("faults").open_array();
    for (const auto& fault : report.faults) {
        json.open_object().key("kind").string(name_of(fault.kind)).key("hosts").strings(fault.hosts);
        json.key("ranks")
            .string_or_null(fault.ranks.to_string())
            .key("summary")
            .string(fault.summary)
            .close_object();
    }
    return std::move(json.close_array().close_object()).take() + '\n';
}

}  // namespace ranktop::cli
