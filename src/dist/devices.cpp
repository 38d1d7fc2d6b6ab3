#include "dist/devices.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "dist/position.hpp"

namespace ranktop::dist {
namespace {

struct Cards {
    std::string_view type;
    Count count;
};

Count count_cpus() {
    std::array<cpu_set_t, 16> sets{};  // One holds 1,024.
    if (::sched_getaffinity(0, sizeof sets, sets.data()) != 0)
        return {static_cast<int>(::sysconf(_SC_NPROCESSORS_ONLN)), "the CPUs online"};
    return {CPU_COUNT_S(sizeof sets, sets.data()), "the CPU affinity"};
}

/// A job's cgroup denies the cards that it was not granted.
bool is_usable(const std::string& path) {
    return ::access(path.c_str(), R_OK | W_OK) == 0;
}

int count_nvidia(const std::string& root) {
    return static_cast<int>(std::ranges::count_if(list_folder(root + "/dev"), [&](const std::string& name) {
        return name.starts_with("nvidia") && parse_number<int>(name.substr(6)) &&
               is_usable(root + "/dev/" + name);
    }));
}

int count_render_nodes(const std::string& root, std::string_view vendor) {
    return static_cast<int>(
        std::ranges::count_if(list_folder(root + "/dev/dri"), [&](const std::string& name) {
            const auto device = root + "/sys/class/drm/" + name + "/device";
            const bool is_part_of_an_intel_cpu = read_link(device).value_or("").ends_with("0000:00:02.0");
            return name.starts_with("renderD") &&
                   trim(read_file(device + "/vendor", 64).value_or("")) == vendor &&
                   !is_part_of_an_intel_cpu && is_usable(root + "/dev/dri/" + name);
        }));
}

/// As the drivers read such a list: an empty one hides all, and it ends before the first entry that names no
/// card.
Count narrowed(Count cards, const Environment& variables, const std::string& name) {
    const bool is_empty = std::ranges::count(variables.entries(), name + '=') > 0;
    if (*cards == 0 || (!is_empty && !variables.has(name))) return cards;
    const auto list = variables.text(name);
    const auto entries = split_words(list, ", ");
    const auto end = std::ranges::find_if_not(entries, [&](std::string_view entry) {
        const auto index = parse_number<int>(entry.substr(0, entry.find('.')));  // Intel's name a tile: 0.1
        return entry.starts_with("GPU-") || entry.starts_with("MIG-") || (index >= 0 && index < *cards);
    });
    return {static_cast<int>(end - entries.begin()), name};
}

Cards find_cards(const Environment& variables, const std::string& root) {
    if (const int count = count_nvidia(root); count > 0)
        return {"cuda", narrowed({count, "/dev/nvidia*"}, variables, "CUDA_VISIBLE_DEVICES")};
    if (const int count = is_usable(root + "/dev/kfd") ? count_render_nodes(root, "0x1002") : 0; count > 0) {
        const auto* last =
            variables.has("HIP_VISIBLE_DEVICES") ? "HIP_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES";
        return {"cuda",
                narrowed(narrowed({count, "/dev/dri"}, variables, "ROCR_VISIBLE_DEVICES"), variables, last)};
    }
    if (const int count = count_render_nodes(root, "0x8086"); count > 0) {
        const Count all{count, "/dev/dri"};
        return {"xpu",
                variables.has("ZE_AFFINITY_MASK") ? narrowed(all, variables, "ZE_AFFINITY_MASK") : all};
    }
    return {"cpu", {0, "no device file"}};
}

Name device_type(const Environment& variables, const Cards& cards) {
    const auto wanted = lower_case(trim(split(variables.get("TORCH_DEVICE").value_or(""), ':').front()));
    for (const auto* type : {"cpu", "cuda", "xpu", "mps"}) {
        if (wanted == type) return {wanted, "TORCH_DEVICE"};
    }
    return {std::string(*cards.count > 0 ? cards.type : "cpu"), cards.count.source};
}

Name backend_for(const Environment& variables, const std::string& type) {
    if (const auto wanted = variables.get("TORCH_BACKEND"))
        return {std::string(trim(*wanted)), "TORCH_BACKEND"};
    if (type == "cuda") return {"nccl", "the device type"};
    return {type == "xpu" ? "xccl" : "gloo", "the device type"};
}

}  // namespace

Result<Devices> read_devices(const Environment& environment, const std::string& root) {
    const auto cards = find_cards(environment, root);
    // Slurm's word counts where the devices are of a kind that is not known here.
    RANKTOP_LET(stated,
                read_count(environment, {"NGPU_PER_HOST", cards.type == "cpu" ? "SLURM_GPUS_ON_NODE" : ""}));
    const auto type = device_type(environment, cards);
    return Devices{count_cpus(), stated ? stated : cards.count, type, backend_for(environment, *type)};
}

}  // namespace ranktop::dist
