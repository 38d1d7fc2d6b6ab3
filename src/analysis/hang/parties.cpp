#include "analysis/hang/parties.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "analysis/hang/source_text.hpp"
#include "analysis/rank_sets.hpp"
#include "base/breath.hpp"
#include "base/text.hpp"
#include "base/word_patterns.hpp"

namespace ranktop::hang {
namespace {

using Kind = Party::Kind;
using Shape = PeerWait::Shape;

RankSet set_of(const std::vector<RankSet::Range>& ranges) {
    RankSet ranks;
    for (const auto range : ranges) ranks.insert(range);
    return ranks;
}

/// `barrier` for both `MPI_Barrier` and mpi4py's `barrier`.
std::string plain_operation(std::string_view operation) {
    const auto lower = lower_case(operation);
    return lower.starts_with("mpi_") ? lower.substr(4) : lower;
}

/// Those with a root, and those that do not block, whose operation is not known.
bool may_end_early(std::string_view operation) {
    static const Patterns names("bcast reduce gather gatherv scatter scatterv scan exscan wait* test*");
    return names.match(plain_operation(operation));
}

std::string group_label(const ProcessGroup& group) {
    if (group.name == "0") return {};
    const bool has_description = !group.description.empty() && group.description != "undefined";
    return "group " + (has_description ? fmt::format("{} ({})", group.name, group.description) : group.name);
}

/// The requests that the waiting call is about: not a standing receive that nobody waits on.
std::vector<PendingMessage> awaited_messages(const Comm& comm, Shape shape) {
    const bool some_are_awaited = std::ranges::any_of(comm.pending, &PendingMessage::awaited);
    std::vector<PendingMessage> messages;
    for (const auto& message : comm.pending) {
        if (!message.collective.empty() || (some_are_awaited && !message.awaited)) continue;
        if ((shape == Shape::send && !message.is_send) || (shape == Shape::receive && message.is_send))
            continue;
        messages.push_back(message);
        if (shape == Shape::receive) break;
    }
    return messages;
}

/// From `recv(x, src=2)`, where memory does not tell.
std::optional<PendingMessage> message_by_variables(const Standing& standing, int size) {
    const bool is_send = standing.wait->shape == Shape::send;
    const bool is_torch = standing.wait->library == "torch";
    if (!is_send && standing.wait->shape != Shape::receive &&
        plain_operation(standing.wait->operation) != "sendrecv")
        return std::nullopt;
    const auto peer =
        argument_of(standing, is_torch ? (is_send ? "dst" : "src") : (is_send ? "dest" : "source"), size);
    if (!peer || *peer < 0 || *peer >= size) return std::nullopt;
    const auto tag = argument_of(standing, "tag", size);
    return PendingMessage{.is_send = is_send,
                          .peer = static_cast<int>(*peer),
                          .tag = tag ? std::optional(static_cast<int>(*tag)) : std::nullopt};
}

class PartyMaker {
public:
    PartyMaker(std::span<const Standing> standings, int size) : standings_(standings), size_(size) {
        const Comm* last = nullptr;
        for (const auto& standing : standings) {
            breathe();
            if (!standing.rank->comm ||
                std::exchange(last, standing.rank->comm.get()) == standing.rank->comm.get())
                continue;
            for (const auto& group : standing.rank->comm->groups) {
                auto& least =
                    least_started_.try_emplace({group.name, group.backend}, group.started).first->second;
                least = std::min(least, group.started);
            }
        }
    }

    std::vector<Party> make() && {
        for (const auto& standing : standings_) {
            breathe();
            if (standing.stance == Stance::waiting) add_waiter(standing);
            if (standing.stance == Stance::stuck && standing.cause.holder) add_lock_waiter(standing);
        }
        for (auto& party : parties_) {
            if (party.kind == Kind::collective && party.awaited) party.awaited = absent_from(party);
        }
        return std::move(parties_);
    }

private:
    /// An empty key makes a party of one.
    Party& join(const Standing& standing, const std::string& key, const auto& make) {
        const auto [place, is_new] =
            key.empty() ? std::pair(index_.end(), true) : index_.try_emplace(key, parties_.size());
        return enter(standing, is_new ? parties_.emplace_back(make()) : parties_[place->second]);
    }

    static Party& enter(const Standing& standing, Party& party) {
        party.members.push_back(&standing);
        party.ranks.insert(standing.number());
        return party;
    }

    void add_waiter(const Standing& standing) {
        const PeerWait& wait = *standing.wait;
        const bool is_message = wait.shape == Shape::send || wait.shape == Shape::receive;
        if (wait.library != "MPI" && !is_message && wait.shape != Shape::startup && add_by_recorder(standing))
            return;
        if (add_by_mpi_steps(standing)) return;
        if (wait.shape != Shape::collective && wait.shape != Shape::startup && add_by_messages(standing))
            return;

        auto kind = is_message || plain_operation(wait.operation) == "sendrecv" ? Kind::message : Kind::other;
        if (wait.shape == Shape::collective) kind = Kind::collective;
        if (wait.shape == Shape::device) kind = Kind::device;
        if (wait.shape == Shape::startup) kind = Kind::startup;
        auto key = kind == Kind::startup ? "startup" : plain_operation(wait.operation);
        if (kind != Kind::collective && kind != Kind::startup)
            key += std::to_string(standing.cause.site->place);
        join(standing, key, [&] { return Party{.kind = kind, .operation = wait.operation}; });
    }

    bool add_by_recorder(const Standing& standing) {
        if (!standing.rank->comm) return false;
        if (standing.rank->comm.get() == last_recorder_.first) {
            enter(standing, parties_[last_recorder_.second]);
            return true;
        }
        // A host queues work for several groups ahead of its device: the one that a rank has not reached
        // holds it.
        const ProcessGroup* chosen = nullptr;
        for (const auto& group : standing.rank->comm->groups) {
            if (group.open.empty()) continue;
            if (chosen == nullptr || group.open.front().number > least_started_[{group.name, group.backend}])
                chosen = &group;
        }
        if (chosen == nullptr) return false;
        const auto& open = chosen->open.front();
        const auto& party =
            join(standing,
                 fmt::format("{} {} {} {}", chosen->name, chosen->backend, open.number, open.operation), [&] {
                     return Party{.kind = Kind::collective,
                                  .operation = open.operation,
                                  .group = group_label(*chosen),
                                  .number = open.number,
                                  .awaited = chosen->members.empty() ? std::nullopt
                                                                     : std::optional(set_of(chosen->members)),
                                  .is_read_from_memory = true};
                 });
        last_recorder_ = {standing.rank->comm.get(), &party - parties_.data()};
        return true;
    }

    /// A collective's steps name its communicator. That may be a hidden one, for the ranks of one host.
    bool add_by_mpi_steps(const Standing& standing) {
        const PeerWait& wait = *standing.wait;
        if (wait.library != "MPI" || !standing.rank->comm) return false;
        const auto& pending = standing.rank->comm->pending;
        const auto step = std::ranges::find_if(pending, [&](const PendingMessage& message) {
            return !message.collective.empty() || (wait.shape == Shape::collective && message.awaited);
        });
        const bool is_unnamed = wait.shape == Shape::request || wait.shape == Shape::polling;
        if (step == pending.end() || (wait.shape != Shape::collective && !is_unnamed)) return false;
        const auto members = set_of(step->members);
        const bool is_world = std::cmp_equal(members.size(), size_) && !step->collective.empty() &&
                              step->communicator.starts_with("MPI_");
        const auto operation = is_unnamed && wait.operation == "MPI" ? step->collective : wait.operation;
        // mpi4py reduces objects by messages on a private copy of the communicator.
        const bool is_private = step->collective.empty() || operation == "allreduce" || operation == "reduce";
        const auto group = is_world || is_private ? "" : "communicator " + step->communicator;
        const auto key = fmt::format("{} {} {}", plain_operation(operation), group, members.to_string());
        auto& party = join(standing, key, [&] {
            Party made{.kind = Kind::collective,
                       .operation = operation,
                       .group = group,
                       .is_read_from_memory = true};
            if (!members.empty()) made.awaited = made.needs_all() ? members : RankSet();
            return made;
        });
        for (const auto& message : pending) {
            const bool is_step = !message.collective.empty() || message.awaited;
            if (is_step && message.peer && party.awaited && !party.needs_all())
                party.awaited->insert(*message.peer);
        }
        return true;
    }

    bool add_by_messages(const Standing& standing) {
        const auto* comm = standing.rank->comm.get();
        Party party{.kind = Kind::message, .operation = standing.wait->operation};
        if (comm != nullptr) party.messages = awaited_messages(*comm, standing.wait->shape);
        party.is_read_from_memory = !party.messages.empty() && !comm->is_partial;
        if (party.messages.empty()) {
            const auto message = message_by_variables(standing, size_);
            if (!message) return false;
            party.messages = {*message};
        }
        if (std::ranges::all_of(party.messages,
                                [](const PendingMessage& message) { return message.peer.has_value(); })) {
            party.awaited.emplace();
            for (const auto& message : party.messages) party.awaited->insert(*message.peer);
        }
        join(standing, "", [&] { return std::move(party); });
        return true;
    }

    void add_lock_waiter(const Standing& standing) {
        if (by_pid_.empty()) {
            for (const auto& other : standings_)
                by_pid_[{other.rank->host, other.rank->process->pid}] = other.number();
        }
        const auto holder = by_pid_.find({standing.rank->host, standing.cause.holder});
        if (holder == by_pid_.end()) return;
        auto& party = join(standing, fmt::format("lock {} {}", holder->second, standing.cause.text), [&] {
            const auto& text = standing.cause.text;
            return Party{.kind = Kind::file_lock,
                         .operation = text.substr(0, text.rfind(", held by")),
                         .is_read_from_memory = true};
        });
        party.awaited.emplace().insert(holder->second);
    }

    /// The members of its group that have neither come to this collective nor finished it.
    [[nodiscard]] RankSet absent_from(const Party& party) const {
        RankSet absent;
        const auto others = party.awaited->without(common_ranks(*party.awaited, party.ranks));
        for (const auto [first, last] : others.ranges()) {
            auto other = std::ranges::lower_bound(standings_, first, {}, &Standing::number);
            for (int number = std::max(first, 0); number <= std::min(last, size_ - 1); ++number) {
                const Standing* standing =
                    other != standings_.end() && other->number() == number ? &*other++ : nullptr;
                breathe();
                if (standing == nullptr || !has_finished(*standing, party)) absent.insert(number);
            }
        }
        return absent;
    }

    static bool has_finished(const Standing& standing, const Party& party) {
        if (!party.number || !standing.rank->comm) return false;
        return std::ranges::any_of(standing.rank->comm->groups, [&](const ProcessGroup& group) {
            // One that took part in another operation under that number is not done with this one.
            const bool differs =
                group.last && group.last->number == party.number && group.last->operation != party.operation;
            const bool is_open = !group.open.empty() && group.open.front().number <= party.number;
            return group_label(group) == party.group && group.finished >= party.number && !differs &&
                   !is_open;
        });
    }

    std::span<const Standing> standings_;
    int size_;
    std::vector<Party> parties_;
    std::map<std::string, std::size_t> index_;
    std::pair<const Comm*, std::size_t> last_recorder_;  ///< And its party. Neighbours mostly share both.
    std::map<std::pair<std::string_view, std::string_view>, std::uint64_t> least_started_;
    std::map<std::pair<std::string_view, std::optional<int>>, int> by_pid_;
};

std::string message_text(const PendingMessage& message) {
    const auto peer = message.peer         ? fmt::format("rank {}", *message.peer)
                      : message.any_source ? "any rank"
                                           : "a peer";
    const auto text =
        message.is_send ? fmt::format("for {} to take a message", peer) : "for a message from " + peer;
    return message.tag ? fmt::format("{} with tag {}", text, *message.tag) : text;
}

}  // namespace

bool Party::needs_all() const {
    return kind != Kind::message && kind != Kind::other && !may_end_early(operation);
}

std::string Party::text(bool in_full) const {
    if (kind == Kind::file_lock) return fmt::format("{}, held by {}", operation, ranks_text(*awaited));
    auto text = (kind == Kind::device ? "waits for its GPU in " : "waits in ") + operation;
    if (number) text += fmt::format(" number {}", *number);
    if (!in_full) return text;
    if (!group.empty()) text += " on " + group;
    if (messages.size() > 2 && awaited) return text + " for " + ranks_text(*awaited);
    for (std::size_t i = 0; i < std::min<std::size_t>(messages.size(), 2); ++i)
        text += (i == 0 ? " " : " and ") + message_text(messages[i]);
    return text;
}

std::vector<Party> form_parties(std::span<const Standing> standings, int size) {
    return PartyMaker(standings, size).make();
}

const Collective* open_collective(const Standing& standing, const Party& party) {
    if (!standing.rank->comm) return nullptr;
    for (const auto& group : standing.rank->comm->groups) {
        if (!group.open.empty() && group.open.front().number == party.number &&
            group_label(group) == party.group)
            return &group.open.front();
    }
    return nullptr;
}

std::optional<long> argument_of(const Standing& standing, std::string_view name, int size) {
    if (!standing.waiters_variables) return std::nullopt;
    if (standing.wait->library != "MPI") return number_named(*standing.waiters_variables, name);
    const auto* source = standing.cause.site->source;
    if (source == nullptr) return std::nullopt;
    return keyword_argument(bare_code(source->text), name,
                            [&](std::string_view variable) -> std::optional<long> {
                                if (const auto number = number_named(*standing.waiters_variables, variable))
                                    return number;
                                if (variable.ends_with(".rank")) return standing.number();
                                return variable.ends_with(".size") ? std::optional(size) : std::nullopt;
                            });
}

}  // namespace ranktop::hang
