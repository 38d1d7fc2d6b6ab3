#pragma once

#include <map>
#include <optional>
#include <vector>

#include "node/comm/open_mpi_layout.hpp"

namespace ranktop::comm::open_mpi {

struct Communicator {
    int id = 0;
    Address local_group = 0;
    Address remote_group = 0;  ///< The one in which peers are numbered.
};

struct Request {
    Address address = 0;
    RequestHead head{};
    RequestTail tail{};
};

struct Arrival {
    Address address = 0;
    Address communicator = 0;
    MessageHeader header{};
    std::optional<std::uint64_t> bytes;
};

/// What `ob1` holds, in its own terms.
struct Messages {
    std::map<Address, Communicator> communicators;
    std::vector<Request> requests;
    std::vector<Arrival> unmatched;
    std::optional<std::uint64_t> traffic;
    bool is_partial = false;
};

/// The process runs on meanwhile, so a request or arrival counts only if two reads of it agree.
Messages read_messages(Memory& memory, const Exports& exports, const Layout& layout);

}  // namespace ranktop::comm::open_mpi
