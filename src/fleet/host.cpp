#include "fleet/host.hpp"

#include <algorithm>
#include <map>

#include "model/brief_lists.hpp"
#include "model/host_list.hpp"
#include "model/host_order.hpp"

namespace ranktop::fleet {

std::string Host::label() const {
    if (identity && (is_ip_address(name) || is_loopback(name))) return identity->name;
    return name.substr(name.find('@') + 1);
}

bool Host::answers_to(std::string_view host) const {
    return short_host_name(host) == short_host_name(name) || (identity && identity->answers_to(host)) ||
           (route == Route::local && is_loopback(host));
}

const wire::Reply* Host::reply() const {
    return status == Status::ready && replies->last().sequence != 0 ? &replies->last() : nullptr;
}

std::optional<Error> Host::trouble() const {
    if (!failure && !owing_since) return std::nullopt;
    if (!failure && stage == Stage::queued)
        return Error{"its turn to log in has not come yet", "raise --fanout"};
    auto error = failure ? *failure : explain_silence(route, Clock::now() - *owing_since);
    if (route == Route::ssh && !srun_failure.empty()) error.cause = srun_failure + "; by ssh, " + error.cause;
    return error;
}

void Host::begin_attempt() {
    status = Status::connecting;
    stage = Stage::queued;
    queued_at = Clock::now();
    link = nullptr;
    replies = std::make_unique<wire::ReplyDecoder>();
    asked = 0;
    if (!owing_since) owing_since = Clock::now();
}

void Host::fail(Error error) {
    if (!is_live()) return;
    using enum RetryPace::Loss;
    failed_at = Clock::now();
    pace.note(error.code == EACCES                       ? login_denied
              : status == Status::ready && failures == 0 ? of_working_agent
                                                         : of_attempt,
              failed_at);
    status = Status::failed;
    failure = std::move(error);
    ++failures;
    owing_since.reset();
}

void Host::pardon() {
    if (status == Status::failed && --failures == 0) failure.reset();
}

std::vector<Error> describe_troubles(const std::vector<const Host*>& hosts) {
    std::map<std::pair<std::string, std::string>, std::vector<std::string>> hosts_by_trouble;
    for (const auto* host : hosts) {
        if (const auto trouble = host->trouble())
            hosts_by_trouble[{trouble->cause, trouble->remedy}].push_back(host->label());
    }
    std::vector<Error> errors;
    for (auto& [trouble, names] : hosts_by_trouble) {
        sort_hosts(names);
        errors.push_back({"cannot reach " + brief_hosts(names) + ": " + trouble.first, trouble.second});
    }
    return errors;
}

}  // namespace ranktop::fleet
