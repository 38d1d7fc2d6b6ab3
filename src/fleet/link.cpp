#include "fleet/link.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "model/host_list.hpp"
#include "wire/dismissal.hpp"

namespace ranktop::fleet {
namespace {

constexpr std::size_t max_errors_kept = 4096;

}  // namespace

Link::Link(EventLoop& loop, AgentImage& image, std::vector<Host*> hosts, Handlers handlers)
    : loop_(loop), image_(image), hosts_(std::move(hosts)), handlers_(std::move(handlers)) {
    for (auto* host : hosts_) {
        host->status = Host::Status::connecting;
        host->replies = std::make_unique<wire::ReplyDecoder>();
        host->asked = 0;
        if (!host->owing_since) host->owing_since = Clock::now();
    }
}

Result<> Link::start(const Command& command, Start how) {
    how_ = how;
    const auto on_output = [this](std::string_view bytes) {
        lines_.feed(bytes, [this](std::string_view line) { take_line(line); });
    };
    RANKTOP_LET(child,
                ChildProcess::start(loop_, command,
                                    {.on_output = on_output,
                                     .on_errors = [this](std::string_view bytes) { take_errors(bytes); },
                                     .on_exit = [this](int status) { take_exit(status); }}));
    child_ = std::move(child);
    if (how != Start::script_as_tasks) channels_[0].host = hosts_.front();
    if (how == Start::script_on_input) child_->send(std::make_shared<const std::string>(image_.script()));
    return {};
}

void Link::drop(const Host& host) {
    std::erase(hosts_, &host);
    for (auto& [task, channel] : channels_) {
        if (channel.host == &host) channel.host = nullptr;
    }
}

bool Link::has_heard_from(const Host& host) const {
    return std::ranges::any_of(channels_, [&](const auto& entry) { return entry.second.host == &host; });
}

void Link::ask(std::uint64_t sequence, std::shared_ptr<const std::string> lines) {
    bool needed = false;
    for (auto* host : hosts_) {
        // A host that owes a reply gets the newest request when it has sent that.
        if (host->status != Host::Status::ready || host->asked == sequence || host->owing_since) continue;
        host->asked = sequence;
        host->owing_since = Clock::now();
        needed = true;
    }
    if (needed) child_->send(std::move(lines));
}

void Link::dismiss(const Host& host) {
    child_->send(std::make_shared<const std::string>(wire::dismissal_of(host.identity->machine) + '\n'));
}

void Link::close() {
    if (!child_) return;
    const bool all_listen = std::ranges::none_of(
        hosts_, [](const Host* host) { return host->status == Host::Status::connecting; });
    if (ever_greeted_ && all_listen) {
        child_->close_input();
    } else {
        child_->terminate();
    }
}

void Link::wait(Deadline deadline) {
    if (child_) child_->wait(deadline);
}

void Link::take_line(std::string_view line) {
    int task = 0;
    if (how_ == Start::script_as_tasks) {
        task = parse_number<int>(trim(line.substr(0, line.find(':')))).value_or(-1);
        if (task < 0 || static_cast<std::size_t>(task) >= max_hosts) return;
    }
    auto& channel = channels_[task];
    if (const auto notice = wire::notice_of(line)) {
        take_notice(channel, *notice);
    } else if (channel.host != nullptr) {
        const auto message = channel.messages.add(line);
        if (!message) channel.host->fail(message.error());
        if (message && *message) take_message(*channel.host, **message);
    }
}

void Link::take_notice(Channel& channel, std::string_view notice) {
    last_progress_ = Clock::now();
    if (notice.starts_with("here")) {
        // srun numbers its tasks in Slurm's order of nodes, which need not be ours.
        const auto host = std::ranges::find(hosts_, trim(notice.substr(4)), &Host::name);
        if (how_ == Start::script_as_tasks && host != hosts_.end()) channel.host = *host;
    } else if (notice == "send") {
        if (!std::exchange(agent_sent_, true)) child_->send(image_.payload());
    } else if (channel.host != nullptr) {
        channel.host->fail(explain_notice(notice));
    }
}

void Link::take_message(Host& host, std::string_view message) {
    if (host.status == Host::Status::connecting) {
        auto identity = wire::decode_identity(message);
        if (!identity) return host.fail(identity.error());
        host.identity = std::move(*identity);
        host.status = Host::Status::ready;
        host.owing_since.reset();
        ever_greeted_ = true;
        handlers_.on_greeting(*this, host);
    } else if (host.status == Host::Status::ready) {
        if (const auto decoded = host.replies->decode(message); !decoded) return host.fail(decoded.error());
        host.answered_at = Clock::now();
        host.failure.reset();
        host.failures = 0;
        if (host.replies->last().sequence >= host.asked) host.owing_since.reset();
        handlers_.on_reply(host, host.replies->last());
    }
}

void Link::take_errors(std::string_view bytes) {
    errors_ += bytes;
    if (errors_.size() > max_errors_kept) errors_.erase(0, errors_.size() - max_errors_kept);
    if (how_ != Start::script_as_tasks) return;
    // srun lives on when one task dies, and says "srun: error: node01: task 0: Killed".
    for (const auto line : split(bytes, '\n')) {
        const auto words = split_words(line, " :");
        if (words.size() < 5 || words[1] != "error" || !words[3].starts_with("task")) continue;
        for (const auto& name : expand_hosts(words[2]).value_or(std::vector<std::string>{})) {
            const auto host = std::ranges::find(hosts_, name, &Host::name);
            if (host == hosts_.end()) continue;
            (*host)->fail(explain_exit(Route::srun, 1, line, (*host)->status == Host::Status::ready));
        }
    }
}

void Link::take_exit(int status) {
    for (auto* host : hosts_)
        host->fail(explain_exit(host->route, status, errors_, host->status == Host::Status::ready));
}

}  // namespace ranktop::fleet
