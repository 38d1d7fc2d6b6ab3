#include "fleet/link.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "model/host_list.hpp"
#include "wire/dismissal.hpp"

namespace ranktop::fleet {
namespace {

using Status = Host::Status;

constexpr std::size_t max_errors_kept = 4096;
constexpr std::size_t max_errors_kept_of_one = 512;
// A gigabit link, through which srun sends a copy of its input to every node.
constexpr double slowest_bytes_per_second = 100e6;
// No host may keep us waiting for ever by claiming progress.
constexpr std::chrono::minutes longest_transfer{10};

void keep_last(std::string& text, std::string_view line, std::size_t limit) {
    text.append(line).append("\n");
    if (text.size() > limit) text.erase(0, text.size() - limit);
}

}  // namespace

Link::Link(EventLoop& loop, AgentImage& image, std::vector<Host*> hosts, Handlers handlers)
    : loop_(loop),
      image_(image),
      hosts_(std::move(hosts)),
      route_(hosts_.front()->route),
      handlers_(std::move(handlers)) {
    for (auto* host : hosts_) {
        host->link = this;
        host->stage = Host::Stage::called;
        channels_.push_back({.host = host});
        if (is_shared_by_hosts(route_)) by_name_.emplace(host->name, &channels_.back());
    }
    if (route_ == Route::srun) by_task_.resize(hosts_.size());
}

Link::~Link() {
    for (auto* host : hosts_) {
        if (host->link == this) host->link = nullptr;
    }
}

Result<> Link::start(const Command& command, std::shared_ptr<const std::string> script) {
    const auto on_output = [this](std::string_view bytes) {
        lines_.feed(bytes, [this](std::string_view line) { take_line(line); });
    };
    const auto on_errors = [this](std::string_view bytes) {
        error_lines_.feed(bytes, [this](std::string_view line) { take_error_line(line); });
    };
    const auto on_exit = [this, on_errors](int status) {
        on_errors("\n");
        take_exit(status);
    };
    RANKTOP_LET(child, ChildProcess::start(loop_, command, {on_output, on_errors, on_exit}));
    child_ = std::move(child);
    if (script) child_->send(std::move(script));
    return {};
}

void Link::drop_departed() {
    std::erase_if(hosts_, [this](const Host* host) { return host->link != this; });
}

void Link::ask(std::uint64_t sequence, std::shared_ptr<const std::string> lines) {
    const auto now = Clock::now();
    bool needed = false;
    for (auto* host : hosts_) {
        // A host that owes a reply gets the newest request when it has sent that.
        if (host->link != this || host->status != Status::ready || host->asked == sequence ||
            host->owing_since)
            continue;
        host->asked = sequence;
        host->owing_since = now;
        needed = true;
    }
    if (!needed) return;
    last_asked_ = now;
    child_->send(std::move(lines));
}

void Link::dismiss(const Host& host) {
    child_->send(std::make_shared<const std::string>(wire::dismissal_of(host.identity->machine) + '\n'));
}

bool Link::is_delivering() const {
    return std::ranges::any_of(hosts_, [](const Host* host) {
        return host->is_connecting() && host->stage == Host::Stage::receiving;
    });
}

void Link::close() {
    const bool all_listen = ever_greeted_ && std::ranges::none_of(hosts_, &Host::is_connecting);
    if (all_listen || is_delivering()) {
        child_->close_input();
    } else {
        child_->terminate();
    }
}

Link::Channel* Link::channel_named(std::string_view name) const {
    const auto found = by_name_.find(std::string(name));
    return found == by_name_.end() ? nullptr : found->second;
}

/// clush starts a line with the host's name. srun starts it with the task's number, in Slurm's order of
/// nodes, which need not be ours.
Link::Channel* Link::channel_of(std::string_view line) {
    if (!is_shared_by_hosts(route_)) return &channels_.front();
    const auto label = trim(line.substr(0, line.find(':')));
    if (route_ == Route::clush) return channel_named(label);
    const auto task = parse_number<std::size_t>(label);
    if (!task || *task >= by_task_.size()) return nullptr;
    auto*& channel = by_task_[*task];
    if (channel != nullptr) return channel;
    if (const auto notice = wire::notice_of(line); notice && notice->starts_with("here "))
        channel = channel_named(trim(notice->substr(4)));
    return channel;
}

void Link::take_line(std::string_view line) {
    auto* channel = channel_of(line);
    if (channel == nullptr || channel->host->link != this) return;
    if (const auto notice = wire::notice_of(line)) return take_notice(*channel->host, *notice);
    const auto message = channel->messages.add(line);
    if (!message) fail(*channel->host, message.error());
    if (message && *message) take_message(*channel->host, **message);
}

void Link::take_notice(Host& host, std::string_view notice) {
    // Word of its end comes by another pipe, and may be read first. It must still be sent the agent.
    if (host.status == Status::failed && notice == "look" && host.stage < Host::Stage::at_shared_file) {
        host.stage = Host::Stage::at_shared_file;
        handlers_.on_failure();
    }
    if (!host.is_connecting()) return;
    const auto advance = [&](Host::Stage stage, Duration ahead = {}) {
        if (stage <= host.stage) return;
        host.stage = stage;
        note_progress(ahead);
    };
    if (notice.starts_with("here")) return advance(Host::Stage::in_shell);
    if (notice == "got") {
        if (Clock::now() < host.queued_at + longest_transfer) note_progress();
        return;
    }
    if (notice == "look") return advance(Host::Stage::at_shared_file);
    const auto parcel = notice.starts_with("send ") ? image_.parcel(notice.substr(5)) : nullptr;
    if (!parcel) return fail(host, explain_notice(notice));
    advance(Host::Stage::receiving,
            from_seconds(static_cast<double>(parcel->size()) / slowest_bytes_per_second));
    // All hosts read the same input from its start, however late they come.
    if (std::ranges::count(parcels_sent_, parcel.get()) > 0) return;
    parcels_sent_.push_back(parcel.get());
    child_->send(parcel);
}

void Link::take_message(Host& host, std::string_view message) {
    if (host.is_connecting()) {
        auto identity = wire::decode_identity(message);
        if (!identity) return fail(host, identity.error());
        host.identity = std::move(*identity);
        host.status = Status::ready;
        host.stage = Host::Stage::greeted;
        host.owing_since.reset();
        ever_greeted_ = true;
        note_progress();
        handlers_.on_greeting(host);
    } else if (host.status == Status::ready) {
        if (const auto decoded = host.replies->decode(message); !decoded) return fail(host, decoded.error());
        host.answered_at = Clock::now();
        host.failure.reset();
        host.failures = 0;
        // It may have read a request that was sent for others.
        host.asked = std::max(host.asked, host.replies->last().sequence);
        if (host.replies->last().sequence == host.asked) host.owing_since.reset();
        ever_replied_ = true;
        handlers_.on_reply(host, host.replies->last());
        host.replies->drop_sources();
    }
}

// These commands live on when one host's shell ends, and say "srun: error: node01: task 0: Killed" or
// "clush: node01: exited with exit code 255".
void Link::take_error_line(std::string_view line) {
    if (!is_shared_by_hosts(route_)) return keep_last(errors_, line, max_errors_kept);
    if (auto* channel = channel_of(line))
        return keep_last(channel->errors, line.substr(line.find(':') + 1), max_errors_kept_of_one);
    keep_last(errors_, line, max_errors_kept);
    const auto words = split_words(line, " :");
    if (words.size() < 5) return;
    if (words[0] == "srun" && words[1] == "error" && words[3].starts_with("task"))
        take_end_of(words[2], 1, line);
    if (words[0] == "clush" && words[2] == "exited")
        take_end_of(words[1], parse_number<int>(words.back()).value_or(1), {});
}

void Link::take_end_of(std::string_view names, int status, std::string_view line) {
    for (const auto& name : expand_hosts(names).value_or(std::vector<std::string>{})) {
        const auto* channel = channel_named(name);
        if (channel == nullptr) continue;
        fail(*channel->host, explain_exit(route_, status, channel->errors + std::string(line),
                                          channel->host->status == Status::ready));
    }
}

void Link::take_exit(int status) {
    for (const auto& [host, messages, errors] : channels_)
        fail(*host, explain_exit(route_, status, errors + errors_, host->status == Status::ready));
}

void Link::fail(Host& host, Error error) {
    if (host.link != this) return;
    host.fail(std::move(error));
    handlers_.on_failure();
}

void Link::note_progress(Duration ahead) {
    last_progress_ = std::max(last_progress_, Clock::now()) + ahead;
}

}  // namespace ranktop::fleet
