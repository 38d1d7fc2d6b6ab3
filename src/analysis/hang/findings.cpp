#include "analysis/hang/findings.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <unordered_map>

#include <fmt/core.h>

#include "analysis/rank_sets.hpp"
#include "analysis/rules/deadlocks.hpp"
#include "base/breath.hpp"
#include "base/text.hpp"
#include "model/evidence_prefetch.hpp"

namespace ranktop::hang {
namespace {

using Role = Finding::Role;

constexpr std::size_t most_exact_findings = 8;
constexpr std::size_t most_findings = 24;
constexpr std::size_t most_notes_of_a_kind = 4;

/// One rank's line, before those that are alike are joined.
struct Entry {
    const Standing* standing = nullptr;
    const Party* party = nullptr;
    Role role = Role::unknown;
    std::string_view text;
    std::string_view kind;  ///< Equal for entries that differ only in their details.
    const Site* site = nullptr;

    [[nodiscard]] const Frame* frame() const { return site == nullptr ? nullptr : site->frame; }
};

/// Holds the texts that entries point to.
class Describer {
public:
    explicit Describer(const Verdict& verdict) : verdict_(verdict) {}

    std::vector<Entry> entries_of(const Situation& situation) {
        std::vector<Entry> entries;
        entries.reserve(situation.standings.size());
        for (const auto& standing : situation.standings)
            entries.push_back({&standing, nullptr, Role::waiting, standing.cause.text, standing.cause.name,
                               standing.cause.site});
        for (const auto& party : situation.parties) {
            breathe();
            const auto text = keep(party.text());
            const auto kind = keep(party.text(false));
            for (const auto* member : party.members) {
                auto& entry = entries[member - situation.standings.data()];
                entry = {member, &party, entry.role, text, kind, entry.site};
            }
        }
        for (auto& entry : entries) complete(entry);
        return entries;
    }

private:
    std::string_view keep(std::string text) { return texts_.emplace_back(std::move(text)); }

    void complete(Entry& entry) {
        breathe();
        const auto& standing = *entry.standing;
        if (entry.party != nullptr) {
            if (standing.other_thread_works)
                entry.text = keep(std::string(entry.text) +
                                  standing.cause.text.substr(std::string_view("waits").size()));
        } else if (standing.stance == Stance::unread) {
            entry.role = Role::unknown;
        } else if (standing.stance != Stance::stuck || standing.cause.grip == Grip::passing) {
            entry.role = Role::working;
        }
        const auto& raised = standing.rank->process->raised;
        const bool is_culprit = verdict_.culprits.contains(standing.number());
        if (is_culprit && raised && !raised->uncaught && standing.cause.name != "raised")
            entry.text =
                keep(fmt::format("{}, in the midst of handling {}", entry.text, exception_text(*raised)));
        if (is_culprit) entry.role = Role::culprit;
        if (verdict_.kind == Verdict::Kind::slow && standing.stance != Stance::stuck &&
            standing.stance != Stance::unread) {
            entry.kind = entry.text = is_culprit ? "arrives last again and again, mostly from here"
                                                 : "advances, with waits in between";
            entry.site = is_culprit ? standing.usual_outside : nullptr;
            if (!is_culprit) entry.role = Role::waiting;
        } else if (entry.role == Role::working && verdict_.kind == Verdict::Kind::healthy) {
            entry.site = nullptr;
        }
    }

    const Verdict& verdict_;
    std::deque<std::string> texts_;
};

using Group = std::vector<const Entry*>;

/// Nothing if they are more than `most`.
std::vector<Group> group_by(const std::vector<Entry>& entries, std::size_t most, const auto& key_of) {
    std::map<decltype(key_of(entries.front())), Group> groups;
    for (const auto& entry : entries) {
        breathe();
        groups[key_of(entry)].push_back(&entry);
        if (groups.size() > most) return {};
    }
    std::vector<Group> sorted;
    sorted.reserve(groups.size());
    for (auto& [key, group] : groups) sorted.push_back(std::move(group));
    std::ranges::sort(sorted, {}, [](const Group& group) {
        return std::pair(group.front()->role, group.front()->standing->number());
    });
    return sorted;
}

/// As finely as stays readable.
std::vector<Group> group_entries(const std::vector<Entry>& entries) {
    const auto key = [](const Entry& entry, std::string_view text) {
        const auto* frame = entry.frame();
        return std::tuple(entry.role, text, frame != nullptr ? std::string_view(frame->file) : "",
                          frame != nullptr ? frame->line : 0);
    };
    auto groups = group_by(entries, most_exact_findings, [&](const Entry& entry) {
        return key(entry, entry.role == Role::working ? entry.kind : entry.text);
    });
    if (groups.empty())
        groups = group_by(entries, most_findings, [&](const Entry& entry) { return key(entry, entry.kind); });
    if (groups.empty())
        groups = group_by(entries, most_findings, [](const Entry& entry) { return entry.role; });
    return groups;
}

Finding finding_of(const Group& group) {
    const Entry& first = *group.front();
    Finding finding{.role = first.role};
    if (first.site != nullptr) finding.place = first.site->place_on(first.standing->number());
    for (const auto* entry : group) finding.ranks.insert(entry->standing->number());
    const auto all_share = [&](auto member) {
        return std::ranges::all_of(group, [&](auto* entry) { return entry->*member == first.*member; });
    };
    if (all_share(&Entry::text))
        finding.text = agree(finding.ranks, first.text);
    else if (first.party != nullptr && all_share(&Entry::kind))
        finding.text = agree(finding.ranks, first.kind);
    else
        finding.text = fmt::format("for one, rank {} {}", first.standing->number(), first.text);
    return finding;
}

void link(std::vector<Finding>& findings, std::size_t index, const Group& group) {
    RankSet awaited;
    bool is_unknown = false;
    for (const auto* entry : group) {
        breathe();
        if (entry->party == nullptr || !entry->party->awaited)
            is_unknown |= entry->party != nullptr ||
                          (entry->role == Role::waiting && entry->standing->may_await_rank());
        else if (entry == group.front() || entry->party->members.front() == entry->standing)
            awaited.insert(*entry->party->awaited);
    }
    for (std::size_t other = 0; other < findings.size(); ++other) {
        const bool is_presumed = other != index && (findings[other].role == Role::culprit ||
                                                    findings[other].role == Role::unknown ||
                                                    findings[index].role == Role::culprit);
        if (!common_ranks(awaited, findings[other].ranks).empty() || (is_unknown && is_presumed))
            findings[index].waits_for.push_back(other);
    }
    // Ranks in one collective also wait for each other, but drawn so they would look like a deadlock.
    if (findings[index].role == Role::waiting && findings[index].waits_for.size() > 1)
        std::erase(findings[index].waits_for, index);
}

/// Finds the variables that count work. It looks only once into what ranks share.
class CounterFinder {
public:
    /// The first of each name.
    const std::vector<const Variable*>& in(const VariableList& variables) {
        found_.clear();
        for (const auto& piece : variables.pieces()) {
            if (piece->size() > 1) {
                add(piece.identity(), *piece);
            } else if (is_counter(piece->front())) {
                add_new(&piece->front());
            }
        }
        add(variables.rest().identity(), variables.rest());
        return found_;
    }

private:
    void add(const void* identity, const auto& variables) {
        const auto [known, is_new] = known_.try_emplace(identity);
        if (is_new) {
            for (const auto& variable : variables) {
                if (is_counter(variable)) known->second.push_back(&variable);
            }
        }
        for (const auto* counter : known->second) add_new(counter);
    }

    void add_new(const Variable* counter) {
        if (std::ranges::count(found_, counter->name, &Variable::name) == 0) found_.push_back(counter);
    }

    bool is_counter(const Variable& variable) {
        if (!variable.number || variable.type != "int") return false;
        const std::string_view name = variable.name;
        const auto [known, is_new] = names_.try_emplace(name);
        if (is_new) known->second = names_work(name);
        return known->second;
    }

    std::unordered_map<const void*, std::vector<const Variable*>> known_;
    std::unordered_map<std::string_view, bool> names_;
    std::vector<const Variable*> found_;
};

/// `step is 4 on rank 0 and 5 on ranks 1-2`, for ranks that wait at one line.
void note_counters(Verdict& verdict, const Situation& situation) {
    constexpr std::size_t most_values = 3;
    std::map<std::string_view, std::map<double, RankSet>> values;
    CounterFinder counters;
    for (const auto& standing : situation.standings) {
        breathe();
        prefetch_evidence_after(*standing.rank, situation.looks.back()->ranks);
        const auto* thread = standing.rank->process->leading_thread();
        if (thread == nullptr) continue;
        for (const auto* counter : counters.in(thread->variables)) {
            auto& by_value = values[counter->name];
            if (by_value.size() <= most_values) by_value[*counter->number].insert(standing.number());
        }
    }
    std::size_t notes = 0;
    for (const auto& [name, by_value] : values) {
        if (by_value.size() < 2 || by_value.size() > most_values || ++notes > 2) continue;
        std::vector<std::string> parts;
        for (const auto& [value, ranks] : by_value)
            parts.push_back(fmt::format("{:.0f} on {}", value, ranks_text(ranks)));
        verdict.evidence.push_back(fmt::format("{} is {}", name, join(parts, ", ")));
    }
}

void note_gaps(Verdict& verdict, const Situation& situation) {
    std::map<std::string_view, RankSet> gaps;
    for (const auto& standing : situation.standings) {
        breathe();
        const auto& comm = standing.rank->comm;
        if (verdict.kind != Verdict::Kind::hung || verdict.certain) break;
        if (comm) {
            for (const auto& gap : comm->gaps) gaps[gap].insert(standing.number());
        } else if (standing.stance == Stance::waiting && standing.wait->shape != PeerWait::Shape::startup) {
            gaps["the state of its communication could not be read, so this rests on stacks and variables"]
                .insert(standing.number());
        }
        const auto* thread = standing.rank->process->leading_thread();
        if (thread != nullptr && !thread->gap.empty() && standing.stance == Stance::stuck)
            gaps[thread->gap].insert(standing.number());
    }
    std::size_t notes = 0;
    for (const auto& [gap, ranks] : gaps) {
        if (++notes <= most_notes_of_a_kind)
            verdict.evidence.push_back(fmt::format("{}: {}", ranks_text(ranks), gap));
    }
    const auto& problems = situation.looks.back()->problems;
    for (const auto& problem : std::span(problems).first(std::min(problems.size(), most_notes_of_a_kind)))
        verdict.evidence.push_back(problem.cause);
}

void note_shared_host(Verdict& verdict, const Situation& situation) {
    std::set<std::string_view> hosts;
    for (const auto& standing : situation.standings) {
        if (verdict.culprits.contains(standing.number())) hosts.insert(standing.rank->host);
    }
    // What is proved to be a fault of the program is no fault of a host.
    if (verdict.certain && (verdict.cause == "mismatch" || verdict.cause == "cycle")) return;
    // Where no rank waits for a peer, it is only a guess that those at work are waited for.
    if (verdict.kind == Verdict::Kind::busy && situation.parties.empty()) return;
    if (verdict.culprits.size() < 2 || hosts.size() != 1 || hosts.begin()->empty() ||
        situation.is_on_one_host())
        return;
    verdict.evidence.push_back(
        fmt::format("the culprits are all on {}, so the host may be at fault", *hosts.begin()));
}

}  // namespace

void add_findings(Verdict& verdict, const Situation& situation) {
    Describer describer(verdict);
    const auto entries = describer.entries_of(situation);
    const auto groups = group_entries(entries);
    for (const auto& group : groups) verdict.findings.push_back(finding_of(group));
    for (std::size_t i = 0; i < groups.size(); ++i) link(verdict.findings, i, groups[i]);

    note_shared_host(verdict, situation);
    std::ranges::move(gpu_notes(situation), std::back_inserter(verdict.evidence));
    if (verdict.kind == Verdict::Kind::hung) note_counters(verdict, situation);
    note_gaps(verdict, situation);
}

}  // namespace ranktop::hang
