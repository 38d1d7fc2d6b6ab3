#include "view/text/probe/probe_sections.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "analysis/drift/subject.hpp"
#include "analysis/drift/wording.hpp"
#include "base/text.hpp"

namespace ranktop {
namespace {

/// A member of a record, and the words around its value.
struct Phrase {
    std::string_view member;
    std::string_view before = {};
    std::string_view after = {};
};

/// Those of the members that are known, with commas between them.
std::string phrases(const Fact& record, std::initializer_list<Phrase> wanted) {
    std::vector<std::string> known;
    for (const auto& [member, before, after] : wanted) {
        if (const auto& value = record[member])
            known.push_back(std::string(before).append(drift::value_text(member, value)).append(after));
    }
    return join(known, ", ");
}

void add(ProbeSection& section, std::string_view label, std::string value) {
    if (!value.empty()) section.entries.push_back({std::string(label), std::move(value)});
}

/// What to say where a probe gave nothing.
std::string lack(const Fact& facts, std::string_view probe, std::string_view if_absent = "none") {
    const auto& status = facts["probes"][probe]["status"].text;
    if (status == "failed") return "unknown: the probe failed";
    if (status == "timed_out") return "unknown: the probe timed out";
    return std::string(status.empty() ? "unknown" : if_absent);
}

ProbeSection listing(std::string_view title, const Fact& record) {
    ProbeSection section{std::string(title)};
    for (const auto& member : record.members) add(section, member.name, drift::value_text("", member));
    return section;
}

std::string clock_text(const Fact& clock) {
    if (!clock["synchronized"]) return {};
    if (const auto offset = clock["ntp_offset_seconds"].number())
        return fmt::format("synchronized, {:+.3f} s from its source", *offset);
    return "not synchronized";
}

ProbeSection system_section(const Fact& facts) {
    ProbeSection section{"System"};
    if (!facts["cpu"]) return {section.title, {{"OS", lack(facts, "system")}}};
    add(section, "OS", phrases(facts["cpu"], {{"os_release"}, {"os"}, {"architecture"}}));
    add(section, "libc", facts["libc"].text);
    add(section, "CPU",
        phrases(facts["cpu"], {{"model_name"}, {"count", "", " online"}}) +
            (facts["usable_cpus"] ? ", " : "") + phrases(facts, {{"usable_cpus", "", " usable"}}));
    add(section, "Memory", phrases(facts, {{"memory_bytes"}}));
    for (const auto& node : facts["numa"].members)
        add(section, "NUMA " + node.name, phrases(node, {{"cpus", "CPUs "}, {"memory_bytes"}}));
    add(section, "/dev/shm",
        facts["shm"] ? phrases(facts["shm"], {{"size_bytes"}, {"free_bytes", "", " free"}}) : "none");
    add(section, "Container", facts["container"] ? facts["container"].text : "none seen");
    add(section, "ptrace_scope", facts["ptrace_scope"] ? facts["ptrace_scope"].text : "none (no Yama)");
    add(section, "Clock", clock_text(facts["clock"]));
    std::vector<std::string> modules;
    for (const auto& module : facts["kernel_modules"].members)
        modules.push_back(module.text == "loaded" ? module.name : module.name + " " + module.text);
    add(section, "Kernel modules", join(modules, ", "));
    if (!facts["modules"].members.empty())
        add(section, "Modules", drift::value_text("modules", facts["modules"]));
    return section;
}

ProbeSection limits_section(const Fact& facts) {
    ProbeSection section{"Limits"};
    for (const auto& limit : facts["limits"].members) {
        auto value = limit["soft"] ? drift::value_text(limit.name, limit["soft"]) : "unknown";
        if (limit["hard"].text != limit["soft"].text)
            value += " (hard: " + drift::value_text(limit.name, limit["hard"]) + ")";
        add(section, join(split(limit.name.substr(0, limit.name.find("_bytes")), '_'), " "), value);
    }
    add(section, "cgroup", phrases(facts["cgroup"], {{"memory_bytes", "memory "}, {"cpus", "CPUs "}}));
    return section;
}

ProbeSection gpu_section(const Fact& facts) {
    const auto& gpu = facts["gpu"];
    if (!gpu) return {"GPUs", {{"Devices", lack(facts, "gpu")}}};
    ProbeSection section{"GPUs", {}, aligned_lines(gpu["gpu_topo"].text)};
    add(section, "Driver",
        phrases(gpu, {{"driver_version"}, {"cuda_version", "for CUDA up to "}, {"rocm_version", "ROCm "}}));
    add(section, "Fabric manager", facts["fabric_manager_version"].text);
    int place = 0;
    for (const auto& device : gpu["details"].members) {
        auto text = phrases(device, {{"name"},
                                     {"memory_bytes"},
                                     {"compute_capability", "capability "},
                                     {"power_limit_watts", "", " W"},
                                     {"pcie_width", "PCIe x"},
                                     {"vbios", "VBIOS "}});
        if (device["mig"].text == "true") text += ", MIG";
        if (const auto& faults = device["faults"]) {
            text.append(text.empty() ? "" : "; ")
                .append(faults.members.empty() ? "no faults" : drift::value_text("", faults));
        }
        add(section, "GPU " + (device["index"] ? device["index"].text : std::to_string(place)), text);
        ++place;
    }
    return section;
}

ProbeSection network_section(const Fact& facts) {
    ProbeSection section{"Network"};
    if (facts["network"].members.empty()) add(section, "Interfaces", lack(facts, "network"));
    for (const auto& interface : facts["network"].members)
        add(section, interface.name,
            phrases(interface, {{"state"}, {"mtu", "MTU "}, {"speed_mbps", "", " Mb/s"}, {"driver"}}));
    if (facts["rdma"].members.empty()) add(section, "RDMA", lack(facts, "rdma"));
    for (const auto& port : facts["rdma"].members) {
        add(section, port.name,
            phrases(port, {{"state"},
                           {"rate_gbps", "", " Gb/s"},
                           {"link_layer"},
                           {"model"},
                           {"firmware", "firmware "},
                           {"roce_v2_gid_index", "RoCE v2 GID index "}}));
    }
    return section;
}

std::string with_path(const Fact& version, const Fact& path) {
    if (!path) return version.text;
    return fmt::format("{} ({})", version ? version.text : "unknown version", path.text);
}

std::string nccl_text(const Fact& host, const Fact& process) {
    const auto loaded = with_path(process["nccl"]["loaded"], process["nccl"]["loaded_path"]);
    auto text = phrases(host["nccl"], {{"built_against", "built against "}, {"installed", "installed "}});
    if (!loaded.empty()) text.append(text.empty() ? "" : ", ").append("loaded ").append(loaded);
    return text;
}

ProbeSection software_section(const Fact& facts) {
    ProbeSection section{"Software"};
    add(section, "Python",
        facts["python"] ? with_path(facts["python_version"], facts["python"]["executable"])
                        : lack(facts, "python"));
    const auto& torch = facts["pytorch"];
    add(section, "torch",
        !torch ? lack(facts, "python", "not installed")
               : phrases(torch, {{"pytorch_version"},
                                 {"pytorch_cuda_version", "CUDA "},
                                 {"hip_version", "HIP "},
                                 {"xpu_version", "XPU "},
                                 {"cudnn_version", "cuDNN "},
                                 {"pytorch_device_count", "GPUs seen: "}}));
    add(section, "torch backends", phrases(torch, {{"distributed_backends"}}));
    add(section, "torch kernels", phrases(torch, {{"cuda_architectures"}}));
    const auto nccl = nccl_text(facts, facts);
    const auto on_system = with_path(facts["nccl"]["system"], facts["nccl"]["system_path"]);
    add(section, "NCCL", nccl.empty() && on_system.empty() ? lack(facts, "nccl") : nccl);
    add(section, "System's NCCL", on_system);
    const auto& mpi = facts["mpi"];
    add(section, facts.has("ranks") && mpi["loaded"].text == "false" ? "MPI, not loaded" : "MPI",
        mpi ? with_path(mpi["version"], mpi[mpi["library"] ? "library" : "launcher"]) : lack(facts, "mpi"));
    return section;
}

ProbeSection packages_section(const Fact& facts) {
    ProbeSection section{facts.has("packages") ? "Packages" : "Key packages"};
    std::map<std::string, std::string_view> origins;
    for (const auto& origin : facts["package_origins"].members) origins.emplace(origin.name, origin.text);
    for (const auto& package : packages_of(facts).members) {
        const auto origin = origins[normal_package_name(package.name)];
        add(section, package.name,
            origin.empty() ? package.text : fmt::format("{} ({})", package.text, origin));
    }
    return section;
}

}  // namespace

std::vector<ProbeSection> sections_of_host(const Fact& facts) {
    const auto& ranks = facts["ranks"].members;
    const auto first = std::ranges::find_if(ranks, [](const Fact& rank) { return !rank["error"]; });
    std::vector<ProbeSection> sections;
    sections.push_back(system_section(facts));
    sections.push_back(limits_section(facts));
    sections.push_back(gpu_section(facts));
    sections.push_back(network_section(facts));
    sections.push_back(software_section(facts));
    sections.push_back(packages_section(facts));
    sections.push_back(listing(facts.has("envs") ? "Variables" : "Key variables", variables_of(facts)));
    sections.push_back(listing("Settings in nccl.conf", facts["nccl"]["config"]));
    if (first != ranks.end()) sections.push_back(listing("Loaded libraries", (*first)["libraries"]));
    std::erase_if(sections, [](const ProbeSection& section) { return section.entries.empty(); });
    return sections;
}

ProbeSection section_of_ranks(std::span<const HostReport> reports) {
    const auto subjects = drift::subjects_of(reports);
    std::map<std::string, std::vector<const drift::Subject*>> alike;
    std::vector<std::string> order;
    for (const auto& subject : subjects) {
        if (!subject.rank) continue;
        const auto& rank = *subject.facts;
        const auto& executable = rank["python"]["executable"];
        auto text =
            executable ? "Python " + with_path(rank["python_version"], executable) : rank["program"].text;
        if (const auto nccl = nccl_text(subject.report->facts, rank); !nccl.empty()) text += "; NCCL " + nccl;
        if (!alike.contains(text)) order.push_back(text);
        alike[text].push_back(&subject);
    }
    ProbeSection section{"Ranks"};
    for (const auto& text : order) add(section, drift::holders_text(drift::holders_of(alike[text])), text);
    return section;
}

std::vector<std::string> aligned_lines(std::string_view table) {
    std::vector<std::string> lines;
    for (const auto line : split_words(table, "\r\n")) {
        std::string aligned;
        for (const auto cell : split(line, '\t')) {
            std::string plain;
            for (const auto piece : split(cell, '\x1b'))
                plain += piece.data() == cell.data() ? piece : piece.substr(piece.find('m') + 1);
            aligned += fmt::format("{:<5} ", trim(plain));
        }
        lines.push_back(aligned.substr(0, aligned.find_last_not_of(' ') + 1));
    }
    return lines;
}

}  // namespace ranktop
