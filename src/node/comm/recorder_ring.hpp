#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/comm.hpp"
#include "node/comm/recorder_layout.hpp"

namespace ranktop::comm::recorder {

/// Follows one flight recorder. Each read looks only at the entries that are new or were open.
class RingReader {
public:
    /// Nothing if no recorder is at the address. gloo's entries are done once retired; any other back end
    /// runs on a device, and also retires what has failed.
    static std::optional<RingReader> open(Memory& memory, Address address, std::string backend);

    void read(Memory& memory, Comm& comm);

private:
    struct Group {
        std::optional<EntryText> names;
        std::uint64_t newest_id = 0;
        std::uint64_t started = 0;
        std::vector<EntryState> open;
        std::optional<EntryState> last;
        std::optional<Collective> described_last;
    };

    RingReader(Address address, Address rank_lists, std::string backend)
        : address_(address), rank_lists_(rank_lists), backend_(std::move(backend)) {}

    bool find_layout(Memory& memory);
    bool find_first_slot(Memory& memory);
    bool try_read(Memory& memory, Comm& comm);
    void read_states(Memory& memory, std::span<const std::uint64_t> ids);
    void note(const EntryState& entry);
    void report(Memory& memory, Comm& comm);
    void add_messages(Memory& memory, const Group& group, Comm& comm);
    ProcessGroup describe(Memory& memory, Group& group) const;
    [[nodiscard]] std::optional<EntryText> text_of(Memory& memory, std::uint64_t id) const;
    [[nodiscard]] Address address_of(std::uint64_t id) const;
    [[nodiscard]] bool is_on_device() const { return backend_ != "gloo"; }

    Address address_;
    Address rank_lists_;
    std::string backend_;
    std::optional<EntryLayout> layout_;
    Ring ring_{};
    std::uint64_t first_slot_ = 0;  ///< That of entry 0. A reset of the recorder moves it.
    std::uint64_t next_id_ = 0;
    bool saw_all_ = true;  ///< Whether a group without entries has never had one.
    std::map<std::uint64_t, Group> groups_;
    std::optional<std::uint64_t> rank_list_count_;
    std::map<std::string, std::vector<int>> ranks_;
    std::map<std::string, std::vector<RankSet::Range>> members_;
};

}  // namespace ranktop::comm::recorder
