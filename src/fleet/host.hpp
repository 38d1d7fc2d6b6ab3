#pragma once

#include <memory>
#include <optional>
#include <string>

#include "fleet/retry_pace.hpp"
#include "fleet/routes.hpp"
#include "fleet/start_script.hpp"
#include "model/host_identity.hpp"
#include "wire/codec.hpp"

namespace ranktop::fleet {

class Link;

/// What the viewer knows of one host and its agent.
struct Host {
    enum class Status { unused, connecting, ready, failed };
    /// How far its last attempt has got.
    enum class Stage { queued, called, in_shell, at_shared_file, receiving, greeted };

    std::string name;  ///< As it was given to us.
    Route route = Route::ssh;
    std::string allocation;  ///< The Slurm job through which it is, or was first to be, reached.
    Status status = Status::unused;
    Stage stage = Stage::queued;
    Delivery delivery = Delivery::shared_or_sent;
    Clock::time_point queued_at;
    const Link* link = nullptr;  ///< The one that serves that attempt.
    std::optional<HostIdentity> identity;
    Host* same_as = nullptr;  ///< Set once it turns out to be a host that we have under another name.

    std::unique_ptr<wire::ReplyDecoder> replies;
    std::uint64_t asked = 0;  ///< The number of the last request sent.
    /// Since when it has owed us its greeting or a reply.
    std::optional<Clock::time_point> owing_since;
    Clock::time_point answered_at;

    std::optional<Error> failure;  ///< Kept while it is tried again.
    std::string srun_failure;      ///< Why ssh is used for a Slurm job.
    int failures = 0;
    Clock::time_point failed_at;
    RetryPace pace;

    [[nodiscard]] const Host& itself() const { return same_as == nullptr ? *this : *same_as; }

    /// Its own name where we were given only an address.
    [[nodiscard]] std::string label() const;
    [[nodiscard]] bool answers_to(std::string_view host) const;

    /// Its last reply, if it has a working agent that has sent one.
    [[nodiscard]] const wire::Reply* reply() const;

    /// Why it has given us nothing, if it has failed or still owes an answer.
    [[nodiscard]] std::optional<Error> trouble() const;

    [[nodiscard]] bool is_connecting() const { return status == Status::connecting; }
    [[nodiscard]] bool is_live() const { return is_connecting() || status == Status::ready; }

    /// Makes it `connecting`, and parts it from its link.
    void begin_attempt();
    void fail(Error error);
    /// Takes back the last failure, as another route is about to be tried at once.
    void pardon();
};

/// One error for each set of hosts that have the same trouble, naming them.
std::vector<Error> describe_troubles(const std::vector<const Host*>& hosts);

}  // namespace ranktop::fleet
