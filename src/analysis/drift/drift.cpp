#include "analysis/drift/drift.hpp"

#include <map>
#include <set>

#include <fmt/core.h>

#include "analysis/drift/differences.hpp"
#include "analysis/drift/findings.hpp"
#include "analysis/drift/wording.hpp"
#include "base/text.hpp"

namespace ranktop::drift {
namespace {

std::vector<Error> problems_of(std::span<const HostReport> reports) {
    std::map<std::pair<std::string, std::string>, std::vector<Subject>> alike;
    const auto note = [&](std::string_view what, const Fact& failed, const Subject& subject) {
        if (failed["error"])
            alike[{fmt::format("{}: {}", what, failed["error"].text), failed["remedy"].text}].push_back(
                subject);
    };
    for (const auto& report : reports) {
        note("no report", report.facts, {&report});
        for (const auto& probe : report.facts["probes"].members) {
            const auto* outcome = probe["status"].text == "timed_out" ? "timed out" : "failed";
            note(fmt::format("the {} probe {}", probe.name, outcome), probe, {&report});
        }
        for (const auto& rank : report.facts["ranks"].members)
            note("not read", rank, {.report = &report, .rank = parse_number<int>(rank["rank"].text)});
    }
    std::vector<Error> problems;
    for (const auto& [words, subjects] : alike) {
        std::vector<const Subject*> pointers;
        pointers.reserve(subjects.size());
        for (const auto& subject : subjects) pointers.push_back(&subject);
        problems.push_back(
            {fmt::format("{}: {}", holders_text(holders_of(pointers)), words.first), words.second});
    }
    return problems;
}

}  // namespace

Drift drift_of(std::span<const HostReport> reports) {
    const auto subjects = subjects_of(reports);
    std::set<std::string_view> hosts;
    for (const auto& report : reports) hosts.insert(report.host);
    Drift drift{.differences = differences_between(subjects), .problems = problems_of(reports)};
    // A host that is there twice is being compared with its own past.
    drift.findings = findings_of(subjects, drift.differences, hosts.size() == reports.size());
    return drift;
}

}  // namespace ranktop::drift
