#include "node/comm/recorder_ring.hpp"

#include <ranges>

#include "base/text.hpp"
#include "node/comm/message_list.hpp"

namespace ranktop::comm::recorder {
namespace {

constexpr std::size_t max_entry_size = 2048;
constexpr std::uint64_t max_entries = 4096;
constexpr std::size_t entries_per_read = 128;
constexpr std::size_t max_groups = 256;
constexpr std::size_t max_open_collectives = 4;
constexpr int attempts = 3;

std::string operation_of(std::string_view title) {
    title.remove_prefix(title.find(':') + 1);
    title = title.substr(0, title.find(' '));
    return std::string(title == "all_reduce_barrier" ? "barrier" : title);
}

/// From `nccl:send 0->1` or `nccl:recv 1<-0`, which count within the group. Nothing for a batch's own entry.
std::optional<PendingMessage> message_of(const EntryText& text, std::span<const int> ranks) {
    const auto operation = operation_of(text.title);
    if (operation != "send" && operation != "recv") return std::nullopt;
    PendingMessage message{.is_send = operation == "send", .communicator = text.group_name};
    const auto peer = parse_number<std::size_t>(text.title.substr(text.title.find_last_of(">-") + 1));
    if (peer && *peer < ranks.size() && ranks[*peer] >= 0) message.peer = ranks[*peer];
    return message;
}

}  // namespace

std::optional<RingReader> RingReader::open(Memory& memory, Address address, std::string backend) {
    const auto rank_lists = find_rank_lists(memory, address, fetch<RecorderBytes>(memory, address));
    if (!rank_lists) return std::nullopt;
    return RingReader(address, *rank_lists, std::move(backend));
}

void RingReader::read(Memory& memory, Comm& comm) {
    for (int i = 0; i < attempts; ++i) {
        if (try_read(memory, comm)) return;
    }
    comm.gaps.push_back("PyTorch's flight recorder for " + backend_ +
                        (layout_ ? " changed too fast to be read" : " has an unknown layout"));
}

bool RingReader::try_read(Memory& memory, Comm& comm) {
    ring_ = fetch<Ring>(memory, address_);
    if (ring_.capacity == 0) {
        comm.gaps.push_back("PyTorch's flight recorder for " + backend_ +
                            " is off: set TORCH_FR_BUFFER_SIZE=2000 to turn it on");
        return true;
    }
    const auto earlier_slot = first_slot_;
    if (ring_.next_id > 0 && (!find_layout(memory) || !find_first_slot(memory))) return false;

    const auto oldest = ring_.next_id - std::min({ring_.next_id, ring_.capacity, max_entries});
    if (first_slot_ != earlier_slot || next_id_ > ring_.next_id || next_id_ < oldest) {
        groups_.clear();
        next_id_ = oldest;
        saw_all_ = false;
    }
    std::vector<std::uint64_t> ids;
    for (auto& group : std::views::values(groups_)) {
        for (const auto& entry : std::exchange(group.open, {})) {
            if (entry.id >= oldest) ids.push_back(entry.id);
        }
    }
    std::ranges::sort(ids);
    for (; next_id_ < ring_.next_id; ++next_id_) ids.push_back(next_id_);
    for (std::span rest(ids); !rest.empty();) {
        const auto count = std::min(rest.size(), entries_per_read);
        read_states(memory, rest.first(count));
        rest = rest.subspan(count);
    }

    // The ring moves in memory as it grows to its capacity.
    if (fetch<Ring>(memory, address_).entries.begin != ring_.entries.begin) {
        groups_.clear();
        next_id_ = 0;
        return false;
    }
    report(memory, comm);
    return true;
}

bool RingReader::find_layout(Memory& memory) {
    for (const auto count : {ring_.capacity, ring_.next_slot, ring_.next_id}) {
        if (layout_ || count == 0 || ring_.entries.bytes() % count != 0) continue;
        const auto size = ring_.entries.bytes() / count;
        if (size == 0 || size > max_entry_size) continue;
        const Address last = ring_.entries.end - size;
        layout_ = EntryLayout::find(last, fetch_array<std::byte>(memory, last, size));
    }
    return layout_.has_value();
}

bool RingReader::find_first_slot(Memory& memory) {
    const auto newest = ring_.next_id - 1;
    const auto earlier = first_slot_;
    const auto slot = ring_.next_slot + 2 * ring_.capacity - ring_.next_id % ring_.capacity;
    // An entry may be half written, and before PyTorch 2.10 `next_slot` stays 0 until the ring is full.
    for (const auto guess : {slot, slot - 1, std::uint64_t{0}}) {
        first_slot_ = guess % ring_.capacity;
        const Address address = address_of(newest);
        if (address < ring_.entries.end && fetch<std::uint64_t>(memory, address) == newest) return true;
    }
    first_slot_ = earlier;
    return false;
}

Address RingReader::address_of(std::uint64_t id) const {
    return ring_.entries.begin + (first_slot_ + id) % ring_.capacity * layout_.value_or(EntryLayout{}).size;
}

std::optional<EntryText> RingReader::text_of(Memory& memory, std::uint64_t id) const {
    return layout_ ? read_text(memory, *layout_, address_of(id), id) : std::nullopt;
}

void RingReader::read_states(Memory& memory, std::span<const std::uint64_t> ids) {
    if (!layout_) return;
    const auto size = layout_->size;
    std::vector<std::byte> bytes(ids.size() * size);
    std::vector<target::Transfer> transfers;
    for (std::size_t i = 0; i < ids.size(); ++i) {
        const Address address = address_of(ids[i]);
        if (i > 0 && transfers.back().from + transfers.back().to.size() == address)
            transfers.back().to = {transfers.back().to.data(), transfers.back().to.size() + size};
        else
            transfers.push_back({address, std::span(bytes).subspan(i * size, size)});
    }
    fill(memory, transfers);
    for (std::size_t i = 0; i < ids.size(); ++i) {
        const auto entry = state_of(*layout_, std::span(bytes).subspan(i * size, size));
        if (entry.id == ids[i] && (groups_.size() < max_groups || groups_.contains(entry.group)))
            note(entry);
        else
            saw_all_ = false;
    }
}

void RingReader::note(const EntryState& entry) {
    auto& group = groups_[entry.group];
    group.newest_id = std::max(group.newest_id, entry.id);
    if (!entry.is_message) group.started = std::max(group.started, entry.number);
    if (!(is_on_device() ? entry.is_seen_complete : entry.is_retired)) {
        // A device runs a group's collectives in order, so one that a later one has passed is over.
        if (!is_on_device() || entry.is_message || !group.last || group.last->id < entry.id)
            group.open.push_back(entry);
        return;
    }
    if (!entry.is_message && (!group.last || group.last->id < entry.id)) group.last = entry;
    if (!is_on_device()) return;
    // The parts of a batch have no event, and are never retired: the entry that follows them stands for all.
    while (!group.open.empty() && !group.open.back().has_event && !group.open.back().is_retired)
        group.open.pop_back();
    if (!entry.is_message) std::erase_if(group.open, [](const EntryState& open) { return !open.is_message; });
}

void RingReader::report(Memory& memory, Comm& comm) {
    bool has_new_group = false;
    // A group that was destroyed and made again has its old name and a higher id.
    std::map<std::string, Group*> by_name;
    for (auto& group : std::views::values(groups_)) {
        if (!group.names) {
            group.names = text_of(memory, group.newest_id);
            has_new_group = true;
        }
        if (group.names) by_name[group.names->group_name] = &group;
    }
    if (by_name.erase("") > 0)
        comm.gaps.push_back("groups of " + backend_ +
                            " without a name are left out, as under TORCH_DISTRIBUTED_DEBUG=DETAIL");
    const auto lists = fetch<Map>(memory, rank_lists_);
    if (has_new_group || lists.size != rank_list_count_) {
        rank_list_count_ = lists.size;
        ranks_ = read_rank_lists(memory, lists);
        members_.clear();
        for (const auto& [name, ranks] : ranks_) members_[name] = as_members(ranks);
    }
    for (const auto& name : std::views::keys(members_)) {
        if (saw_all_ && by_name.size() < max_groups) by_name.try_emplace(name, nullptr);
    }

    std::uint64_t open_count = 0;
    for (const auto& [name, group] : by_name) {
        auto& described =
            comm.groups.emplace_back(group != nullptr ? describe(memory, *group) : ProcessGroup{});
        described.name = name;
        described.members = members_[name];
        described.backend = backend_;
        if (group == nullptr) continue;
        open_count += group->open.size();
        add_messages(memory, *group, comm);
    }
    if (is_on_device()) add_traffic(comm, 2 * ring_.next_id - open_count);
}

void RingReader::add_messages(Memory& memory, const Group& group, Comm& comm) {
    for (const auto& entry : group.open) {
        if (!entry.is_message) continue;
        if (comm.pending.size() > max_listed_messages) {
            comm.is_partial = true;
            return;
        }
        const auto text = text_of(memory, entry.id);
        auto message = text ? message_of(*text, ranks_[text->group_name]) : std::nullopt;
        if (!message) continue;
        message->members = members_[message->communicator];
        comm.pending.push_back(std::move(*message));
    }
}

ProcessGroup RingReader::describe(Memory& memory, Group& group) const {
    const auto collective_of = [&](const EntryState& entry) -> std::optional<Collective> {
        const auto text = text_of(memory, entry.id);
        if (!text) return std::nullopt;
        return Collective{
            .number = entry.number, .operation = operation_of(text->title), .sizes = text->sizes};
    };
    if (group.last && (!group.described_last || group.described_last->number != group.last->number))
        group.described_last = collective_of(*group.last);
    ProcessGroup described{.description = group.names ? group.names->group_description : "",
                           .started = group.started,
                           .finished = group.last ? group.last->number : 0,
                           .last = group.described_last};
    for (const auto& entry : group.open) {
        if (described.open.size() == max_open_collectives) break;
        if (entry.is_message || (!described.open.empty() && described.open.back().number == entry.number))
            continue;
        if (auto collective = collective_of(entry)) described.open.push_back(std::move(*collective));
    }
    // The ring may hold only open entries of a group. Those before them are done.
    if (!group.last && !described.open.empty() && !saw_all_)
        described.finished = described.open.front().number - 1;
    return described;
}

}  // namespace ranktop::comm::recorder
