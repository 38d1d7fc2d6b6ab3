#include "cli/cluster/why.hpp"

#include <algorithm>
#include <list>

#include <fmt/core.h>

#include "base/child_process.hpp"
#include "base/json_reader.hpp"
#include "base/text.hpp"
#include "cli/output.hpp"

namespace ranktop::cli {
namespace {

using cluster::Diagnosis;

/// Each attachment is a step in its job and a load on the controller.
constexpr std::size_t most_at_once = 4;
constexpr std::size_t max_output_bytes = std::size_t{16} << 20;

struct Inquiry {
    Diagnosis* diagnosis;
    Deadline deadline;
    std::string output, errors;
    bool ended = false;
    std::unique_ptr<ChildProcess> child;
};

std::string last_complaint(std::string_view errors) {
    constexpr std::string_view mark = "ranktop: ";
    const auto at = errors.rfind(mark);
    if (at == std::string_view::npos) return "it could not be looked at";
    errors.remove_prefix(at + mark.size());
    return std::string(errors.substr(0, errors.find('\n')));
}

void conclude(const Inquiry& inquiry) {
    auto& diagnosis = *inquiry.diagnosis;
    const auto document = JsonDocument::parse(inquiry.output);
    const auto answer = document ? document->root() : JsonValue();
    const auto text = [&](std::string_view key) { return answer[key].string().value_or(""); };
    diagnosis.verdict = text("verdict");
    diagnosis.confidence = text("confidence");
    diagnosis.cause = text("cause");
    diagnosis.summary = text("summary");
    diagnosis.idle_gpus = answer["idle_gpus"].integer();
    if (diagnosis.verdict.empty())
        diagnosis.error = inquiry.ended ? last_complaint(inquiry.errors) : "it did not answer in time";
}

void start(EventLoop& loop, Inquiry& inquiry, Duration window, Duration timeout) {
    const Command command{
        .words = {"ranktop", "why", "--slurm-job", inquiry.diagnosis->job->id, "--format", "json", "--window",
                  fmt::format("{}", to_seconds(window)), "--timeout", fmt::format("{}", to_seconds(timeout))},
        .program = "/proc/self/exe"};
    const auto append_to = [](std::string& text) {
        return [&text](std::string_view bytes) { text += bytes.substr(0, max_output_bytes - text.size()); };
    };
    auto child = ChildProcess::start(
        loop, command,
        {append_to(inquiry.output), append_to(inquiry.errors), [&](int) { inquiry.ended = true; }});
    if (child) {
        inquiry.child = std::move(*child);
        inquiry.child->close_input();
    } else {
        inquiry.errors = "ranktop: " + child.error().cause;
        inquiry.ended = true;
    }
}

}  // namespace

std::vector<Diagnosis> diagnose_jobs(EventLoop& loop, std::span<const cluster::Job* const> jobs,
                                     Duration window, Duration timeout) {
    std::vector<Diagnosis> diagnoses;
    for (const auto* job : jobs) diagnoses.push_back({job});
    std::vector<Diagnosis*> running;
    for (auto& diagnosis : diagnoses) {
        if (diagnosis.job->phase == cluster::Phase::running) running.push_back(&diagnosis);
    }
    std::size_t started = 0;
    std::list<Inquiry> inquiries;
    const ProgressLine line(loop, [&] {
        return fmt::format("looked at {} of {}", started - inquiries.size(), count_of(running.size(), "job"));
    });
    while (!loop.stopped() && (started < running.size() || !inquiries.empty())) {
        while (started < running.size() && inquiries.size() < most_at_once)
            start(loop,
                  inquiries.emplace_back(running[started++], Clock::now() + (4 * window) + (3 * timeout)),
                  window, timeout);
        loop.run_until([&] { return std::ranges::any_of(inquiries, &Inquiry::ended); },
                       inquiries.front().deadline);
        inquiries.remove_if([](const Inquiry& inquiry) {
            const bool over = inquiry.ended || Clock::now() >= inquiry.deadline;
            if (over) conclude(inquiry);
            return over;
        });
    }
    return diagnoses;
}

}  // namespace ranktop::cli
