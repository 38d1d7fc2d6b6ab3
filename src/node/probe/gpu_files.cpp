#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "node/probe/embedded_text.hpp"
#include "node/probe/probes.hpp"

namespace ranktop::probe {
namespace {

std::string nvidia_kernel_driver(const FileTree& machine) {
    const auto banner = machine.line("/proc/driver/nvidia/version");
    for (const auto word : split_words(banner)) {
        if (leading_version(word) == word) return std::string(word);
    }
    return machine.line("/sys/module/nvidia/version");
}

void add_nvidia_devices(const FileTree& machine, Fact& details) {
    for (const auto& address : machine.list("/proc/driver/nvidia/gpus")) {
        const auto information = machine.read("/proc/driver/nvidia/gpus/" + address + "/information");
        details.add(Fact::record({{"vendor", "NVIDIA"},
                                  {"name", Fact::text_or_null(field_of(information, "Model"))},
                                  {"pci_address", address}}));
    }
}

/// pci.ids has a line for each vendor, and an indented one for each of its devices. Ids are like `0x1002`.
std::string name_in_pci_table(const FileTree& machine, const std::string& vendor, const std::string& device) {
    for (const auto* path : {"/usr/share/misc/pci.ids", "/usr/share/hwdata/pci.ids", "/usr/share/pci.ids"}) {
        const auto table = machine.read(path, std::size_t{4} << 20);
        const auto start = table.find("\n" + vendor.substr(2) + "  ");
        if (start == std::string::npos || device.size() != 6) continue;
        const auto lines = split_words(std::string_view(table).substr(start), "\n");
        for (std::size_t i = 1; i < lines.size() && (lines[i][0] == '\t' || lines[i][0] == '#'); ++i) {
            if (lines[i].substr(1).starts_with(device.substr(2)))
                return std::string(trim(lines[i].substr(5)));
        }
    }
    return {};
}

Fact amd_faults(const FileTree& machine, const std::string& folder) {
    std::uint64_t uncorrected = 0;
    for (const auto& name : machine.list(folder + "/ras")) {
        if (!name.ends_with("_err_count")) continue;
        const auto counts = machine.read(path_from(folder + "/ras", name));
        uncorrected += parse_number<std::uint64_t>(field_of(counts, "ue")).value_or(0);
    }
    if (uncorrected == 0) return Fact::list();
    return Fact::list({"has " + count_of(uncorrected, "uncorrected error")});
}

void add_drm_devices(const FileTree& machine, Fact& details) {
    std::map<std::string, std::string> names;
    for (const auto& card : machine.list("/sys/class/drm")) {
        // `card0-DP-1` is a socket for a screen.
        if (!card.starts_with("card") || card.contains('-')) continue;
        const auto folder = "/sys/class/drm/" + card + "/device";
        const auto vendor_id = machine.line(folder + "/vendor");
        if (vendor_id != "0x1002" && vendor_id != "0x8086") continue;
        const std::string vendor = vendor_id == "0x1002" ? "AMD" : "Intel";
        const auto device_id = machine.line(folder + "/device");
        auto& name = names[vendor_id + device_id];
        if (name.empty()) name = machine.line(folder + "/product_name");
        if (name.empty()) name = name_in_pci_table(machine, vendor_id, device_id);
        if (name.empty()) name = "GPU " + device_id;
        details.add(
            Fact::record({{"vendor", vendor},
                          {"name", name.contains(vendor) ? name : fmt::format("{} {}", vendor, name)},
                          {"pci_address", base_name(machine.resolve(folder))},
                          {"uuid", Fact::text_or_null(machine.line(folder + "/unique_id"))},
                          {"driver", Fact::text_or_null(base_name(machine.resolve(folder + "/driver")))},
                          {"memory_bytes", machine.number(folder + "/mem_info_vram_total")},
                          {"vbios", Fact::text_or_null(machine.line(folder + "/vbios_version"))},
                          {"faults", vendor == "AMD" ? amd_faults(machine, folder) : Fact()}}));
    }
}

}  // namespace

Outcome probe_gpu_files(const Viewpoint& viewpoint, Fact& facts) {
    const auto& machine = viewpoint.machine;
    auto details = Fact::list();
    add_nvidia_devices(machine, details);
    add_drm_devices(machine, details);
    auto driver = nvidia_kernel_driver(machine);
    if (details.members.empty() && driver.empty()) return Presence::absent;
    for (const std::string module : {"amdgpu", "xe", "i915"}) {
        if (driver.empty()) driver = machine.line("/sys/module/" + module + "/version");
    }
    const auto rocm =
        viewpoint.environment.has("ROCM_PATH") ? viewpoint.environment.text("ROCM_PATH") : "/opt/rocm";
    facts.set("gpu", Fact::record(
                         {{"driver_version", Fact::text_or_null(driver)},
                          {"rocm_version", Fact::text_or_null(viewpoint.files.line(rocm + "/.info/version"))},
                          {"details", std::move(details)}}));
    return Presence::present;
}

Outcome probe_fabric_manager(const Viewpoint& own, Deadline deadline, Fact& facts) {
    const auto program = own.find_on_path({"nv-fabricmanager"});
    if (program.empty()) return Presence::absent;
    RANKTOP_LET(output, output_of(own, {program, "--version"}, deadline));
    for (const auto word : split_words(output)) {
        if (leading_version(word) != word) continue;
        facts.set("fabric_manager_version", word);
        return Presence::present;
    }
    return fail(program + " printed no version");
}

}  // namespace ranktop::probe
