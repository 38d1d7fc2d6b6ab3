#include "analysis/drift/faults.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include <fmt/core.h>

#include "analysis/drift/wording.hpp"
#include "base/text.hpp"

namespace ranktop::drift {
namespace {

constexpr double mebibyte = 1 << 20;
constexpr double gibibyte = 1 << 30;

struct Case {
    const Fact& host;
    const Fact& own;  ///< The rank's facts, or else the host's.
    const Ports& ports;
    std::vector<KnownFault> found;

    void warn(std::string_view id, std::string summary, std::string_view remedy, bool warning = true) {
        found.push_back({std::string(id), warning, std::move(summary), std::string(remedy)});
    }
};

/// `2.21.5.post1` gives 2, 21, 5.
std::vector<int> numbers_of(const Fact& version) {
    std::vector<int> numbers;
    for (const auto piece : split_words(version.text, ".+- ")) {
        const auto number = parse_number<int>(piece);
        if (!number || numbers.size() == 3) break;
        numbers.push_back(*number);
    }
    return numbers;
}

struct Port {
    std::string name;
    std::string_view description;
    double rate = 0;
    bool active = false;
};

/// From lines such as `mlx5_0:1 -> 400 Gb/sec (4X NDR) (4: ACTIVE, InfiniBand)`, which sysprobe has too.
std::vector<Port> ports_in(const Fact& host) {
    std::vector<Port> ports;
    for (const auto& line : host["comm_device"].members) {
        const auto arrow = line.text.find(" -> ");
        if (arrow == std::string::npos || line.text.contains("(?, ")) continue;
        const auto* description = &line.text[arrow + 4];
        ports.push_back({line.text.substr(0, arrow), description, std::strtod(description, nullptr),
                         line.text.contains("ACTIVE")});
    }
    return ports;
}

void check_driver(Case& it) {
    const auto& gpu = it.host["gpu"];
    if (const auto& probe = it.host["probes"]["gpu"]; probe["error"]) {
        it.warn("gpu_driver_broken", "the GPU driver does not work: " + probe["error"].text,
                probe["remedy"] ? probe["remedy"].text : "run nvidia-smi there, and tell the administrators");
    }
    const auto offered = numbers_of(gpu["cuda_version"]);
    const auto& built_for = it.host["pytorch"]["pytorch_cuda_version"];
    const auto needed = numbers_of(built_for);
    // Within one major version CUDA runs on an older driver, and its `compat` libraries go further.
    if (!offered.empty() && !needed.empty() && needed[0] > offered[0] &&
        !variables_of(it.host)["LD_LIBRARY_PATH"].text.contains("/compat")) {
        it.warn("driver_too_old",
                fmt::format("torch was built for CUDA {}, but the driver, {}, supports only up to CUDA {}",
                            built_for.text, gpu["driver_version"].text, gpu["cuda_version"].text),
                fmt::format("install a torch built for CUDA {}, or have the driver upgraded", offered[0]));
    }
    const auto& manager = it.host["fabric_manager_version"];
    if (manager && gpu["driver_version"] && numbers_of(manager) != numbers_of(gpu["driver_version"])) {
        it.warn(
            "fabric_manager_mismatch",
            fmt::format("the fabric manager is version {} but the driver is {}, which can deadlock NVLink",
                        manager.text, gpu["driver_version"].text),
            "ask the administrators to install the fabric manager of the driver's version");
    }
}

void check_gpus(Case& it) {
    int place = 0;
    for (const auto& device : it.host["gpu"]["details"].members) {
        const auto label = device["index"] ? device["index"].text : std::to_string(place);
        ++place;
        for (const auto& fault : device["faults"].members) {
            it.warn("gpu_fault", fmt::format("GPU {} {}", label, fault.text),
                    "keep the job off this host, and tell the administrators");
        }
        if (device["pcie_width"].number() > 0 &&
            device["pcie_width"].number() < device["pcie_max_width"].number()) {
            it.warn("gpu_link_narrow",
                    fmt::format("GPU {} uses {} of its {} PCIe lanes", label, device["pcie_width"].text,
                                device["pcie_max_width"].text),
                    "if its slot has them all, have the card reseated", false);
        }
    }
}

void check_nccl_wheels(Case& it) {
    std::vector<std::string> wheels;
    for (const auto& package : packages_of(it.host).members) {
        if (normal_package_name(package.name).starts_with("nvidia-nccl-cu"))
            wheels.push_back(package.name + " " + package.text);
    }
    if (wheels.size() > 1) {
        it.warn(
            "two_nccl_wheels",
            fmt::format("{} are installed together, and write the same libnccl.so.2", join(wheels, " and ")),
            "uninstall them all, then install only the one that torch requires");
    }
    const auto& nccl = it.host["nccl"];
    if (nccl["installed"] && numbers_of(nccl["installed"]) < numbers_of(nccl["built_against"])) {
        it.warn("old_nccl",
                fmt::format("NCCL {} is installed, but torch was built against {}", nccl["installed"].text,
                            nccl["built_against"].text),
                "install that version or a later one; an older one lacks symbols");
    }
}

void check_ports(Case& it) {
    const auto ports = ports_in(it.host);
    const auto& rdma = it.host["rdma"];
    const auto sort_of = [&](const Port& port) {
        return rdma[port.name]["model"].text + rdma[port.name]["link_layer"].text;
    };
    std::map<std::string, double> best_of_model;
    for (const auto& port : ports) {
        if (port.active && rdma[port.name]["model"])
            best_of_model[sort_of(port)] = std::max(best_of_model[sort_of(port)], port.rate);
    }
    for (const auto& port : ports) {
        const auto& elsewhere = it.ports.at(port.name);
        const auto best = std::max(elsewhere.best_rate, best_of_model[sort_of(port)]);
        if (!port.active) {
            // One that is down on every host has probably never had a cable.
            it.warn("port_down", fmt::format("RDMA port {} is down", port.name),
                    "if it should carry traffic have its cable and the subnet manager checked; else leave it "
                    "out of NCCL_IB_HCA",
                    elsewhere.hosts == 1 || elsewhere.active > 0);
        } else if (port.rate > 0 && (port.rate < best || port.description.contains("SDR"))) {
            it.warn(
                "port_slow",
                fmt::format("RDMA port {} is slow: {} Gb/s{}", port.name, port.rate,
                            port.rate < best ? fmt::format(" where others have {}", best) : ""),
                "have its cable and switch port checked; the slowest link sets the pace of a collective",
                port.rate < elsewhere.best_rate || port.description.contains("SDR") || elsewhere.hosts == 1);
        }
    }
}

void check_shared_memory(Case& it) {
    const auto& shm = it.host["shm"];
    const auto size = shm["size_bytes"].number();
    const auto free = shm["free_bytes"].number();
    // By default it is half of the memory, however little that is.
    if (size && *size < std::min(gibibyte, it.host["memory_bytes"].number().value_or(4 * gibibyte) / 4)) {
        it.warn("small_shm",
                fmt::format("/dev/shm has only {}, too little for NCCL and data loaders",
                            value_text("size_bytes", shm["size_bytes"])),
                "start the container with --shm-size=8g or --ipc=host; in Kubernetes mount an emptyDir of "
                "medium Memory there");
    } else if (free && *free < 64 * mebibyte) {
        it.warn("full_shm", "/dev/shm is nearly full", "remove what ended jobs have left there");
    }
}

void check_clock(Case& it) {
    const auto& clock = it.host["clock"];
    const double offset = clock["offset_seconds"].number().value_or(0);
    if (std::abs(offset) - clock["offset_error_seconds"].number().value_or(0) < 2) return;
    it.warn("clock_offset",
            fmt::format("the clock is {:.0f} s {} that of the host where ranktop ran", std::abs(offset),
                        offset > 0 ? "ahead of" : "behind"),
            "ask the administrators to check NTP; times of files and logs mislead, and Slurm's credentials "
            "expire");
}

void check_locked_memory(Case& it) {
    const auto& limit = it.own["limits"]["locked_memory_bytes"];
    if (limit["soft"].number().value_or(gibibyte) >= gibibyte) return;
    const bool has_rdma = !it.host["comm_device"].members.empty();
    it.warn(
        "low_locked_memory",
        fmt::format(
            "the locked-memory limit (memlock) is only {}{}", value_text("_bytes", limit["soft"]),
            has_rdma ? ", so registering memory for RDMA will fail" : ", which would be too low for RDMA"),
        limit["hard"].number().value_or(gibibyte) >= gibibyte
            ? "run 'ulimit -l hard' where the ranks start; Slurm copies the limit of the shell that submits"
            : "have it set to unlimited in limits.conf and for slurmd, or give Docker --ulimit memlock=-1",
        has_rdma);
}

void check_loaded_libraries(Case& it) {
    const auto& loaded = it.own["nccl"]["loaded"];
    const auto& nccl = it.host["nccl"];
    const auto& expected = nccl["installed"] ? nccl["installed"] : nccl["built_against"];
    if (loaded && expected && numbers_of(loaded) != numbers_of(expected)) {
        it.warn("foreign_nccl",
                fmt::format("NCCL {} is loaded from {}, but the environment has {}", loaded.text,
                            it.own["nccl"]["loaded_path"].text, expected.text),
                "unless that is meant, take its folder out of LD_LIBRARY_PATH and LD_PRELOAD, or unload its "
                "module");
    }
    for (const auto& library : it.own["libraries"].members) {
        if (!library.text.ends_with(" (deleted)") || !is_key_library(library.name)) continue;
        it.warn("library_replaced", library.name + " was replaced or removed on disk after it was loaded",
                "restart the job if it fails; what it loads later may not fit", false);
    }
}

void check_gid_index(Case& it) {
    constexpr std::string_view name = "NCCL_IB_GID_INDEX";
    const auto& chosen =
        variables_of(it.own).has(name) ? variables_of(it.own)[name] : it.host["nccl"]["config"][name];
    if (parse_number<int>(chosen.text).value_or(-1) < 0) return;
    for (const auto& port : it.host["rdma"].members) {
        const auto& index = port["roce_v2_gid_index"];
        if (!index || index.text == chosen.text || port["state"].text != "ACTIVE") continue;
        it.warn("wrong_gid_index",
                fmt::format("{} is {}, but RoCE v2 over IPv4 has index {} on {}", name, chosen.text,
                            index.text, port.name),
                "unset it: from version 2.21 NCCL finds the index on each host");
        return;
    }
}

using Check = void (*)(Case&);
constexpr std::array<Check, 6> host_checks{check_driver, check_gpus,          check_nccl_wheels,
                                           check_ports,  check_shared_memory, check_clock};
constexpr std::array<Check, 3> process_checks{check_locked_memory, check_loaded_libraries, check_gid_index};

}  // namespace

Ports ports_of(std::span<const Subject> subjects) {
    Ports ports;
    for (const auto& subject : subjects) {
        if (subject.rank) continue;
        for (const auto& port : ports_in(*subject.facts)) {
            auto& elsewhere = ports[port.name];
            ++elsewhere.hosts;
            if (!port.active) continue;
            ++elsewhere.active;
            elsewhere.best_rate = std::max(elsewhere.best_rate, port.rate);
        }
    }
    return ports;
}

std::vector<KnownFault> faults_of(const Subject& subject, const Ports& ports) {
    Case it{subject.report->facts, *subject.facts, ports};
    if (!subject.rank) {
        for (const auto check : host_checks) check(it);
    }
    if (subject.is_process()) {
        for (const auto check : process_checks) check(it);
    }
    return std::move(it.found);
}

}  // namespace ranktop::drift
