#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/comm.hpp"
#include "node/comm/containers.hpp"

namespace ranktop::comm::gloo {

/// The values of the first word of objects, by their class. In the order of `type_names`.
struct Types {
    Address group, backend, options, context, pair, buffer;
};

/// The virtual tables that libtorch_cpu exports.
inline constexpr std::array<std::string_view, 6> type_names{"_ZTVN4c10d12ProcessGroupE",
                                                            "_ZTVN4c10d16ProcessGroupGlooE",
                                                            "_ZTVN4c10d16ProcessGroupGloo7OptionsE",
                                                            "_ZTVN4gloo9transport3tcp7ContextE",
                                                            "_ZTVN4gloo9transport3tcp4PairE",
                                                            "_ZTVN4gloo9transport3tcp13UnboundBufferE"};

/// One `ProcessGroupGloo`. It holds what the flight recorder lacks: members, roots, sends and receives.
class Backend {
public:
    /// That of the `ProcessGroup` at `address`. Nothing if it has none, or one of an unknown layout.
    static std::optional<Backend> of_group(Memory& memory, const Types& types, Address address,
                                           const std::string& name);

    /// Completes its entry among the groups, or adds one. False if it has been destroyed.
    bool read(Memory& memory, Comm& comm);

private:
    struct State;

    [[nodiscard]] std::optional<int> job_rank(std::size_t rank) const;
    [[nodiscard]] std::optional<int> root_of(Memory& memory, std::span<const Address> works,
                                             const Collective& collective) const;
    void read_members(Memory& memory, Address options);
    void read_group(Memory& memory, const State& state, Comm& comm) const;
    std::size_t read_messages(Memory& memory, Comm& comm) const;

    Types types_{};
    Address address_ = 0;
    Address state_ = 0;
    Vector context_list_{};
    std::string name_;
    std::string description_;
    int size_ = 0;
    std::vector<int> ranks_;
    std::vector<RankSet::Range> members_;
    std::vector<Address> contexts_;
    std::uint64_t calls_ = 0;
    /// Reads that found no message since the last call. After two, none is looked for: one may have been
    /// torn.
    int idle_reads_ = 0;
};

}  // namespace ranktop::comm::gloo
