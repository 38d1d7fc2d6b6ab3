#include <cstdlib>

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/word_patterns.hpp"
#include "model/probe_report.hpp"
#include "node/probe/probes.hpp"

namespace ranktop::probe {
namespace {

/// The ends of containers' links come and go, and carry none of a job's traffic under these names.
constexpr std::string_view passing_interfaces = "lo veth* cali* lxc* tap* azv* gke*";
constexpr int max_gids = 256;

/// The name in `4: ACTIVE`.
Fact state_name(std::string_view state) {
    return Fact::text_or_null(trim(state.substr(state.find(':') + 1)));
}

/// The first entry for RoCE v2 over IPv4, which is what NCCL_IB_GID_INDEX is usually meant to name.
Fact roce_v2_gid_index(const FileTree& files, const std::string& port) {
    for (int index = 0; index < max_gids; ++index) {
        const auto gid = files.line(fmt::format("{}/gids/{}", port, index));
        if (gid.empty()) break;
        if (gid.starts_with("0000:0000:0000:0000:0000:ffff:") &&
            files.line(fmt::format("{}/gid_attrs/types/{}", port, index)) == "RoCE v2") {
            return index;
        }
    }
    return {};
}

void add_port(const FileTree& files, const std::string& device, const std::string& number, Fact& facts) {
    const auto folder = "/sys/class/infiniband/" + device;
    const auto port = folder + "/ports/" + number;
    const auto rate = files.line(port + "/rate");
    const auto state = files.line(port + "/state");
    const auto link_layer = files.line(port + "/link_layer");
    const auto known = [](const std::string& text) { return text.empty() ? "?" : text; };
    facts.at("comm_device")
        .add(fmt::format("{}:{} -> {} ({}, {})", device, number, known(rate), known(state),
                         known(link_layer)));
    const double gigabits = std::strtod(rate.c_str(), nullptr);
    facts.at("rdma").add(
        device + ":" + number,
        Fact::record(
            {{"state", state_name(state)},
             {"physical_state", state_name(files.line(port + "/phys_state"))},
             {"rate_gbps", gigabits > 0 ? Fact(gigabits) : Fact()},
             {"link_layer", Fact::text_or_null(link_layer)},
             {"model", Fact::text_or_null(files.line(folder + "/hca_type"))},
             {"firmware", Fact::text_or_null(files.line(folder + "/fw_ver"))},
             {"roce_v2_gid_index", link_layer == "Ethernet" ? roce_v2_gid_index(files, port) : Fact()}}));
}

/// A container that has no /sys shares the host's devices.
const FileTree& tree_with_sys(const Viewpoint& viewpoint) {
    return viewpoint.files.exists("/sys/class") ? viewpoint.files : viewpoint.machine;
}

}  // namespace

Outcome probe_network(const Viewpoint& viewpoint, Fact& facts) {
    const auto& files = tree_with_sys(viewpoint);
    RANKTOP_LET(names, files.try_list("/sys/class/net"));
    auto interfaces = Fact::record();
    for (const auto& name : names) {
        const auto folder = "/sys/class/net/" + name;
        const auto mtu = files.number(folder + "/mtu");
        if (!mtu || fits_pattern(name, passing_interfaces)) continue;
        interfaces.add(
            name, Fact::record(
                      {{"state", Fact::text_or_null(files.line(folder + "/operstate"))},
                       {"mtu", mtu},
                       {"speed_mbps", files.number(folder + "/speed")},
                       {"driver", Fact::text_or_null(base_name(files.resolve(folder + "/device/driver")))}}));
    }
    facts.set("network", std::move(interfaces));
    return facts["network"].members.empty() ? Presence::absent : Presence::present;
}

Outcome probe_rdma(const Viewpoint& viewpoint, Fact& facts) {
    const auto& files = tree_with_sys(viewpoint);
    const auto devices = files.try_list("/sys/class/infiniband");
    if (!devices && devices.error().code != ENOENT) return std::unexpected(devices.error());
    facts.set("comm_device", Fact::list());
    facts.set("rdma", Fact::record());
    for (const auto& device : devices.value_or(std::vector<std::string>{})) {
        for (const auto& number : files.list("/sys/class/infiniband/" + device + "/ports"))
            add_port(files, device, number, facts);
    }
    return facts["rdma"].members.empty() ? Presence::absent : Presence::present;
}

}  // namespace ranktop::probe
