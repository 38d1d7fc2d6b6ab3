#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/text.hpp"
#include "node/gpu/nvml.hpp"
#include "node/gpu/nvml_faults.hpp"
#include "node/probe/probes.hpp"

namespace ranktop::probe {
namespace {

using gpu::Nvml;

constexpr unsigned max_nvlinks = 36;

struct Card {
    Nvml::Handle handle;
    std::string address;
    std::vector<std::string> link_ends;  ///< The address at the far end of each active NVLink.
};

std::optional<unsigned> number_of(const Nvml& nvml, const char* call, Nvml::Device device) {
    unsigned value = 0;
    return nvml.call(call, device, &value) == Nvml::success ? std::optional(value) : std::nullopt;
}

/// For calls that give the present and the pending state.
Fact mode_of(const Nvml& nvml, const char* call, Nvml::Device device) {
    unsigned present = 0;
    unsigned pending = 0;
    return nvml.call(call, device, &present, &pending) == Nvml::success ? Fact(present != 0) : Fact();
}

Card card_of(const Nvml& nvml, const Nvml::Handle& handle) {
    Card card{.handle = handle};
    if (handle.device == nullptr) return card;
    card.address = nvml.pci_address(handle.device);
    for (unsigned link = 0; link < max_nvlinks; ++link) {
        unsigned active = 0;
        if (nvml.call("nvmlDeviceGetNvLinkState", handle.device, link, &active) != Nvml::success ||
            active == 0)
            continue;
        gpu::PciInfo pci{};
        const bool known =
            nvml.call("nvmlDeviceGetNvLinkRemotePciInfo_v2", handle.device, link, &pci) == Nvml::success;
        card.link_ends.push_back(known ? pci.address() : "?");
    }
    return card;
}

Fact details_of(const Nvml& nvml, const Card& card) {
    auto faults = Fact::list();
    for (const auto& fault : gpu::read_faults(nvml, card.handle)) faults.add(fault.text);
    auto details =
        Fact::record({{"vendor", "NVIDIA"}, {"index", card.handle.index}, {"name", {}}, {"faults", faults}});
    auto* const device = card.handle.device;
    if (device == nullptr) return details;

    std::array<unsigned long long, 3> memory{};  // The total comes first.
    const bool has_memory = nvml.call("nvmlDeviceGetMemoryInfo", device, memory.data()) == Nvml::success;
    int major = 0;
    int minor = 0;
    nvml.call("nvmlDeviceGetCudaComputeCapability", device, &major, &minor);
    const auto milliwatts = number_of(nvml, "nvmlDeviceGetPowerManagementLimit", device);
    const auto persistence = number_of(nvml, "nvmlDeviceGetPersistenceMode", device);
    details.merge(
        Fact::record({{"name", Fact::text_or_null(nvml.text("nvmlDeviceGetName", device))},
                      {"pci_address", Fact::text_or_null(card.address)},
                      {"uuid", Fact::text_or_null(nvml.text("nvmlDeviceGetUUID", device))},
                      {"memory_bytes", has_memory ? Fact(memory[0]) : Fact()},
                      {"vbios", Fact::text_or_null(nvml.text("nvmlDeviceGetVbiosVersion", device))},
                      {"compute_capability", major > 0 ? Fact(fmt::format("{}.{}", major, minor)) : Fact()},
                      {"mig", mode_of(nvml, "nvmlDeviceGetMigMode", device)},
                      {"ecc", mode_of(nvml, "nvmlDeviceGetEccMode", device)},
                      {"persistence", persistence ? Fact(*persistence != 0) : Fact()},
                      {"power_limit_watts", milliwatts ? Fact(*milliwatts / 1000.0) : Fact()},
                      {"pcie_width", number_of(nvml, "nvmlDeviceGetCurrPcieLinkWidth", device)},
                      {"pcie_max_width", number_of(nvml, "nvmlDeviceGetMaxPcieLinkWidth", device)},
                      {"nvlinks", card.link_ends.size()}}));
    return details;
}

/// In nvidia-smi's words. A link that ends at no GPU ends at a switch, which joins all that have such links.
std::string link_between(const Nvml& nvml, const std::vector<Card>& cards, const Card& from, const Card& to) {
    if (&from == &to) return "X";
    if (from.handle.device == nullptr || to.handle.device == nullptr) return "?";
    const auto to_switch = [&](const std::string& end) {
        return std::ranges::count(cards, end, &Card::address) == 0;
    };
    const auto links = std::ranges::count(from.link_ends, to.address) +
                       std::min(std::ranges::count_if(from.link_ends, to_switch),
                                std::ranges::count_if(to.link_ends, to_switch));
    if (links > 0) return fmt::format("NV{}", links);
    // NVML numbers these in tens.
    constexpr std::array paths{"PIX", "PIX", "PXB", "PHB", "NODE", "SYS"};
    unsigned level = 0;
    const auto status =
        nvml.call("nvmlDeviceGetTopologyCommonAncestor", from.handle.device, to.handle.device, &level);
    return status == Nvml::success && level / 10 < paths.size() ? paths.at(level / 10) : "?";
}

std::string link_matrix(const Nvml& nvml, const std::vector<Card>& cards) {
    std::string matrix;
    for (const auto& card : cards) matrix += fmt::format("\tGPU{}", card.handle.index);
    for (const auto& from : cards) {
        matrix += fmt::format("\nGPU{}", from.handle.index);
        for (const auto& to : cards) matrix.append("\t").append(link_between(nvml, cards, from, to));
    }
    return matrix;
}

}  // namespace

Outcome probe_nvml(Fact& facts) {
    const auto loaded = Nvml::load();
    if (loaded ? !*loaded : loaded.error().code == ENODEV) return Presence::absent;
    if (!loaded) return std::unexpected(loaded.error());
    const Nvml& nvml = **loaded;
    std::array<char, 96> driver{};
    nvml.call("nvmlSystemGetDriverVersion", driver.data(), static_cast<unsigned>(driver.size() - 1));
    int cuda = 0;
    nvml.call("nvmlSystemGetCudaDriverVersion", &cuda);
    facts.set("gpu", Fact::record(
                         {{"driver_version", Fact::text_or_null(driver.data())},
                          {"cuda_version",
                           cuda > 0 ? Fact(fmt::format("{}.{}", cuda / 1000, cuda % 1000 / 10)) : Fact()}}));

    RANKTOP_LET(handles, nvml.devices());
    std::vector<Card> cards;
    auto details = Fact::list();
    for (const auto& handle : handles) {
        // The count includes those that a cgroup keeps from us.
        if (handle.status == Nvml::no_permission) continue;
        details.add(details_of(nvml, cards.emplace_back(card_of(nvml, handle))));
    }
    facts.at("gpu").set("gpu_topo", Fact::text_or_null(link_matrix(nvml, cards)));
    facts.at("gpu").set(nvml_details, std::move(details));
    return Presence::present;
}

}  // namespace ranktop::probe
