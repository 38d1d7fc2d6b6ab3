#include <gnu/libc-version.h>
#include <sys/statvfs.h>
#include <sys/timex.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <fmt/core.h>

#include "base/text.hpp"
#include "node/probe/embedded_text.hpp"
#include "node/probe/probes.hpp"

namespace ranktop::probe {
namespace {

std::string os_release(const FileTree& files) {
    auto text = files.read("/etc/os-release");
    if (text.empty()) text = files.read("/usr/lib/os-release");
    return std::string(unquoted(field_of(text, "PRETTY_NAME", '=')));
}

std::string cpu_model(const FileTree& machine) {
    // The first processor's part is enough, and the whole is slow to make on a large host.
    const auto text = machine.read("/proc/cpuinfo", 4096);
    for (const auto* name : {"model name", "cpu", "Processor", "uarch", "cpu model"}) {
        if (const auto model = field_of(text, name); !model.empty()) return std::string(model);
    }
    const auto part = field_of(text, "CPU part");
    if (part.empty()) return {};
    return fmt::format("ARM implementer {} part {}", field_of(text, "CPU implementer"), part);
}

/// In lines such as `Node 0 MemTotal:  123 kB`.
std::optional<std::uint64_t> total_memory(std::string_view meminfo) {
    const auto at = meminfo.find("MemTotal:");
    if (at == std::string_view::npos) return std::nullopt;
    const auto words = split_words(meminfo.substr(at, 64), " \t\n:");
    if (words.size() < 2) return std::nullopt;
    return parse_number<std::uint64_t>(words[1]).transform([](std::uint64_t kib) { return kib * 1024; });
}

Fact numa_nodes(const FileTree& machine) {
    const std::string folder = "/sys/devices/system/node/";
    Fact nodes;
    for (const auto& name : machine.list(folder)) {
        if (!name.starts_with("node") || !parse_number<int>(name.substr(4))) continue;
        nodes.set(name,
                  Fact::record({{"cpus", machine.line(folder + name + "/cpulist")},
                                {"memory_bytes", total_memory(machine.read(folder + name + "/meminfo"))}}));
    }
    return nodes;
}

Fact container(const Viewpoint& viewpoint) {
    const auto& environment = viewpoint.environment;
    const auto& files = viewpoint.files;
    if (environment.has("APPTAINER_CONTAINER")) return "apptainer";
    if (environment.has("SINGULARITY_CONTAINER") || files.exists("/.singularity.d")) return "singularity";
    if (environment.has("ENROOT_PID")) return "enroot";
    if (environment.has("SHIFTER_RUNTIME")) return "shifter";
    if (environment.has("CH_RUNNING")) return "charliecloud";
    const auto cgroups = viewpoint.proc_file("cgroup");
    if (environment.has("KUBERNETES_SERVICE_HOST") || cgroups.contains("kubepods")) return "kubernetes";
    if (files.exists("/run/.containerenv")) return "podman";
    if (files.exists("/.dockerenv") || cgroups.contains("/docker/")) return "docker";
    if (environment.has("container")) return environment.text("container");
    return Fact::text_or_null(files.line("/run/systemd/container"));
}

Fact libc(const Viewpoint& viewpoint) {
    if (viewpoint.files.is_ours()) return fmt::format("glibc {}", ::gnu_get_libc_version());
    if (!viewpoint.loaded("ld-musl*").empty()) return "musl";
    const auto version =
        version_after(constants_of(viewpoint.files, viewpoint.loaded("libc")), "release version ");
    return version.empty() ? Fact() : Fact("glibc " + version);
}

Fact shared_memory(const FileTree& files) {
    struct statvfs status{};
    if (::statvfs(files.outer_path("/dev/shm").c_str(), &status) != 0) return {};
    // A tmpfs without a limit has no blocks.
    if (status.f_blocks == 0) return Fact::record({{"size_bytes", "unlimited"}, {"free_bytes", {}}});
    return Fact::record({{"size_bytes", status.f_blocks * status.f_frsize},
                         {"free_bytes", status.f_bavail * status.f_frsize}});
}

Fact clock_state() {
    timex state{};
    const int result = ::adjtimex(&state);
    const bool synchronized = result >= 0 && result != TIME_ERROR;
    const double offset = static_cast<double>(state.offset) / ((state.status & STA_NANO) != 0 ? 1e9 : 1e6);
    return Fact::record({{"synchronized", result < 0 ? Fact() : Fact(synchronized)},
                         {"ntp_offset_seconds", synchronized ? Fact(offset) : Fact()}});
}

/// Those of the kernel that GPUs and fabrics depend on, with their versions where they have any.
Fact kernel_modules(const FileTree& machine) {
    auto modules = Fact::record();
    for (const std::string name : {"amdgpu", "cxi_core", "efa", "efa_nv_peermem", "gdrdrv", "hfi1", "i915",
                                   "ib_core", "ib_uverbs", "knem", "mlx5_core", "mlx5_ib", "nv_peer_mem",
                                   "nvidia", "nvidia_fs", "nvidia_peermem", "nvidia_uvm", "xe", "xpmem"}) {
        if (!machine.exists("/sys/module/" + name)) continue;
        const auto version = machine.line("/sys/module/" + name + "/version");
        modules.add(name, version.empty() ? "loaded" : version);
    }
    return modules;
}

}  // namespace

Outcome probe_system(const Viewpoint& viewpoint, Fact& facts) {
    const auto& machine = viewpoint.machine;
    utsname system{};
    ::uname(&system);
    facts.set("cpu", Fact::record({{"os", fmt::format("{} {}", system.sysname, system.release)},
                                   {"os_release", Fact::text_or_null(os_release(viewpoint.files))},
                                   {"architecture", std::string(system.machine)},
                                   {"model_name", Fact::text_or_null(cpu_model(machine))},
                                   {"count", ::sysconf(_SC_NPROCESSORS_ONLN)}}));
    facts.set("libc", libc(viewpoint));
    facts.set("memory_bytes", total_memory(machine.read("/proc/meminfo")));
    facts.set("numa", numa_nodes(machine));
    facts.set("shm", shared_memory(viewpoint.files));
    facts.set("container", container(viewpoint));
    facts.set("ptrace_scope", machine.number("/proc/sys/kernel/yama/ptrace_scope"));
    facts.set("clock", clock_state());
    facts.set("kernel_modules", kernel_modules(machine));
    return Presence::present;
}

}  // namespace ranktop::probe
