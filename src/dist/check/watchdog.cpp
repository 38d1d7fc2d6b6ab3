#include "dist/check/watchdog.hpp"

#include <unistd.h>

#include <future>
#include <thread>

#include <fmt/core.h>

#include "dist/check/inquest.hpp"

namespace ranktop::dist {
namespace {

void explain(const Evidence& evidence, Progress& progress, const CheckSettings& settings) {
    auto& report = progress.report;
    if (report.hosts.empty()) report.hosts = evidence.hosts;
    judge_links(report.links, settings.limits);
    const auto silence = blame_silence(evidence);
    report.faults = silence ? std::vector{*silence} : link_faults(report.links, report.hosts);
    report.faults.push_back({.kind = Fault::Kind::unfinished,
                             .summary = fmt::format("{} had not finished after {:g} s", progress.stage,
                                                    to_seconds(settings.timeout))});
}

}  // namespace

std::shared_ptr<Watchdog> Watchdog::start(Environment environment, Place place, CheckSettings settings,
                                          Deadline deadline) {
    auto watchdog = std::make_shared<Watchdog>();
    watchdog->environment_ = std::move(environment);
    watchdog->place_ = std::move(place);
    watchdog->settings_ = std::move(settings);
    std::thread([watchdog, deadline] {
        std::this_thread::sleep_until(deadline);
        watchdog->take_over();
    }).detach();
    return watchdog;
}

void Watchdog::update(const std::function<void(Progress&)>& change) {
    const std::scoped_lock lock(mutex_);
    change(progress_);
}

void Watchdog::take_over() {
    mutex_.lock();
    if (progress_.exit_code) ::_exit(*progress_.exit_code);

    // A name server or the shared folder may be among what is cut off, and block for ever.
    const auto last_moment = Clock::now() + std::chrono::seconds(inquest_seconds);
    auto inquest = std::async(std::launch::async, hold_inquest, environment_, place_, progress_.answered);
    const auto evidence = inquest.wait_until(last_moment) == std::future_status::ready
                              ? inquest.get()
                              : Evidence{.reports = *place_.rank == 0};
    // A deputy that reaches nobody is itself the host that is cut off.
    const bool is_cut_off = *place_.rank != 0 && evidence.unreachable.size() + 1 >= evidence.hosts.size();
    if (evidence.reports && !is_cut_off) {
        explain(evidence, progress_, settings_);
        settings_.publish(progress_.report);
    } else {
        // The launcher would kill the rank that reports as soon as another fails.
        std::this_thread::sleep_until(last_moment + std::chrono::seconds(1));
        if (place_.local_rank.value == 0)
            settings_.complain({fmt::format("{} had not finished on {} after {:g} s", progress_.stage,
                                            place_.host, to_seconds(settings_.timeout)),
                                "see rank 0's report; if there is none, rank 0 or its host is silent"});
    }
    ::_exit(settings_.fault_exit_code);
}

}  // namespace ranktop::dist
