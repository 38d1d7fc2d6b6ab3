#include "analysis/hang/findings.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "analysis/rules/deadlocks.hpp"
#include "base/text.hpp"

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
    std::string text;
    std::string kind;  ///< Equal for entries that differ only in their details.
    std::optional<Place> place;
};

Entry entry_of(const Standing& standing, const Party* party, const Verdict& verdict) {
    Entry entry{&standing, party, Role::waiting, standing.cause.text, standing.cause.name, standing.place()};
    if (party != nullptr) {
        entry.text = party->text();
        entry.kind = party->text(false);
        if (standing.other_thread_works)
            entry.text += standing.cause.text.substr(std::string_view("waits").size());
    } else if (standing.stance == Stance::unread) {
        entry.role = Role::unknown;
    } else if (standing.stance != Stance::stuck || standing.cause.grip == Grip::passing) {
        entry.role = Role::working;
    }
    const auto& raised = standing.rank->process->raised;
    const bool is_culprit = verdict.culprits.contains(standing.number());
    if (is_culprit && raised && !raised->uncaught && standing.cause.name != "raised")
        entry.text += ", in the midst of handling " + exception_text(*raised);
    if (is_culprit) entry.role = Role::culprit;
    if (verdict.kind == Verdict::Kind::slow && standing.stance != Stance::stuck &&
        standing.stance != Stance::unread) {
        entry.kind = entry.text =
            is_culprit ? "arrives last again and again, mostly from here" : "advances, with waits in between";
        entry.place = is_culprit && standing.usual_outside != nullptr
                          ? standing.usual_outside->place_on(standing.number())
                          : std::nullopt;
        if (!is_culprit) entry.role = Role::waiting;
    } else if (entry.role == Role::working && verdict.kind == Verdict::Kind::healthy) {
        entry.place.reset();
    }
    return entry;
}

std::vector<Entry> entries_of(const Situation& situation, const Verdict& verdict) {
    std::vector<const Party*> party_of(situation.standings.size());
    for (const auto& party : situation.parties) {
        for (const auto* member : party.members) party_of[member - situation.standings.data()] = &party;
    }
    std::vector<Entry> entries;
    entries.reserve(party_of.size());
    for (std::size_t i = 0; i < party_of.size(); ++i)
        entries.push_back(entry_of(situation.standings[i], party_of[i], verdict));
    return entries;
}

using Group = std::vector<const Entry*>;

std::vector<Group> group_by(const std::vector<Entry>& entries, const auto& key_of) {
    std::map<decltype(key_of(entries.front())), Group> groups;
    for (const auto& entry : entries) groups[key_of(entry)].push_back(&entry);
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
        return std::tuple(entry.role, text, entry.place ? std::string_view(entry.place->file) : "",
                          entry.place ? entry.place->line : 0);
    };
    auto groups = group_by(entries, [&](const Entry& entry) {
        return key(entry, entry.role == Role::working ? entry.kind : entry.text);
    });
    if (groups.size() > most_exact_findings)
        groups = group_by(entries, [&](const Entry& entry) { return key(entry, entry.kind); });
    if (groups.size() > most_findings)
        groups = group_by(entries, [](const Entry& entry) { return entry.role; });
    return groups;
}

Finding finding_of(const Group& group) {
    const Entry& first = *group.front();
    Finding finding{.role = first.role, .place = first.place};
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

bool overlap(const RankSet& a, const RankSet& b) {
    auto both = a;
    both.insert(b);
    return both.size() < a.size() + b.size();
}

void link(std::vector<Finding>& findings, std::size_t index, const Group& group) {
    RankSet awaited;
    bool is_unknown = false;
    for (const auto* entry : group) {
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
        if (overlap(awaited, findings[other].ranks) || (is_unknown && is_presumed))
            findings[index].waits_for.push_back(other);
    }
}

/// `step is 4 on rank 0 and 5 on ranks 1-2`, for ranks that wait at one line.
void note_counters(Verdict& verdict, const Situation& situation) {
    std::map<std::string_view, std::map<double, RankSet>> values;
    for (const auto& standing : situation.standings) {
        const auto* thread = standing.rank->process->leading_thread();
        if (thread == nullptr) continue;
        std::set<std::string_view> seen;
        for (const auto& variable : thread->variables) {
            if (variable.number && variable.type == "int" && names_work(variable.name) &&
                seen.insert(variable.name).second)
                values[variable.name][*variable.number].insert(standing.number());
        }
    }
    std::size_t notes = 0;
    for (const auto& [name, by_value] : values) {
        if (by_value.size() < 2 || by_value.size() > 3 || ++notes > 2) continue;
        std::vector<std::string> parts;
        for (const auto& [value, ranks] : by_value)
            parts.push_back(fmt::format("{:.0f} on {}", value, ranks_text(ranks)));
        verdict.evidence.push_back(fmt::format("{} is {}", name, join(parts, ", ")));
    }
}

void note_gaps(Verdict& verdict, const Situation& situation) {
    std::map<std::string_view, RankSet> gaps;
    for (const auto& standing : situation.standings) {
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
    if (verdict.culprits.size() < 2 || hosts.size() != 1 || hosts.begin()->empty() ||
        situation.is_on_one_host())
        return;
    verdict.evidence.push_back(
        fmt::format("the culprits are all on {}, so the host may be at fault", *hosts.begin()));
}

}  // namespace

void add_findings(Verdict& verdict, const Situation& situation) {
    const auto entries = entries_of(situation, verdict);
    const auto groups = group_entries(entries);
    for (const auto& group : groups) verdict.findings.push_back(finding_of(group));
    for (std::size_t i = 0; i < groups.size(); ++i) link(verdict.findings, i, groups[i]);

    note_shared_host(verdict, situation);
    std::ranges::move(gpu_notes(situation), std::back_inserter(verdict.evidence));
    if (verdict.kind == Verdict::Kind::hung) note_counters(verdict, situation);
    note_gaps(verdict, situation);
}

}  // namespace ranktop::hang
