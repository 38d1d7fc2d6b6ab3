#pragma once

#include <optional>
#include <vector>

#include "model/host_identity.hpp"
#include "model/sighting.hpp"
#include "node/discover/local_job.hpp"
#include "node/procfs/tcp_table.hpp"

namespace ranktop::discover {

/// Works out where else jobs run, from their variables, their launchers' arguments and children, and sockets.
/// One serves for one look at the host.
class LeadFinder {
public:
    explicit LeadFinder(const HostIdentity& host) : host_(host) {}

    /// Fills in leads and placement, and adds the keys by which ranks on other hosts know a launcher here.
    void extend(const LocalJob& job, Sighting& sighting);

private:
    void follow_sockets(const LocalJob& job, Sighting& sighting);

    const HostIdentity& host_;
    std::optional<std::vector<procfs::TcpSocket>> sockets_;
};

}  // namespace ranktop::discover
