#include "node/discover/this_host.hpp"

#include <ifaddrs.h>

#include <fmt/core.h>

#include "base/fd.hpp"
#include "base/host_name.hpp"
#include "base/text.hpp"
#include "node/procfs/tcp_table.hpp"

namespace ranktop::discover {
namespace {

std::vector<std::string> interface_addresses() {
    std::vector<std::string> addresses;
    ifaddrs* interfaces = nullptr;
    if (::getifaddrs(&interfaces) != 0) return addresses;
    for (const ifaddrs* entry = interfaces; entry != nullptr; entry = entry->ifa_next) {
        if (entry->ifa_addr == nullptr) continue;
        auto text = procfs::address_text(*entry->ifa_addr);
        if (!text.empty() && !is_loopback(text) && !text.starts_with("fe80:"))
            addresses.push_back(std::move(text));
    }
    ::freeifaddrs(interfaces);
    return addresses;
}

}  // namespace

HostIdentity identify_this_host() {
    const auto machine = this_machine();
    return {
        .name = this_host_name(),
        .machine = machine.empty() ? this_host_name() + read_link("/proc/self/ns/pid").value_or("") : machine,
        .addresses = interface_addresses()};
}

std::string process_key(ProcessId process, const HostIdentity& host) {
    return fmt::format("process:{}:{}:{}", host.machine, process.pid, process.start_time);
}

}  // namespace ranktop::discover
