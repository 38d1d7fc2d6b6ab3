// The part of the C interface that tells a rank where it is.
#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "dist/facts.hpp"
#include "dist/interface/status.hpp"
#include "dist/mpi/loading.hpp"
#include "dist/own_job.hpp"
#include "dist/site.hpp"
#include "dist/torch_variables.hpp"
#include "launch/host_files.hpp"

namespace ranktop::dist {
namespace {

constexpr double max_seconds = 1e6;

const Fact* find_fact(const Facts& facts, std::string_view name) {
    const auto found = std::ranges::find(facts, name, &Fact::name);
    return found == facts.end() ? nullptr : &*found;
}

bool is_known(const Fact& fact) {
    return !std::holds_alternative<std::monostate>(fact.value);
}

/// Reads no more than that fact needs.
Result<Fact> read_fact(std::string_view name) {
    auto& job = OwnJob::instance();
    if (find_fact(position_facts({}), name) != nullptr) {
        RANKTOP_LET(position, job.position());
        auto fact = *find_fact(position_facts(position), name);
        if (is_known(fact) || name == "launcher") return fact;
        RANKTOP_LET(place, job.place());
        return *find_fact(position_facts(place), name);
    }
    if (find_fact(layout_facts({}), name) != nullptr) {
        RANKTOP_LET(place, job.place());
        return *find_fact(layout_facts(place), name);
    }
    if (find_fact(device_facts({}), name) != nullptr) {
        RANKTOP_LET(devices, read_devices(Environment::of_this_process()));
        return *find_fact(device_facts(devices), name);
    }
    const auto facts = site_facts(Environment::of_this_process(), own_host_name());
    if (const auto* fact = find_fact(facts, name)) return *fact;
    return fail(fmt::format("there is no fact called '{}'", name), "see the names in 'ranktop env'");
}

template <typename Use>
ranktop_status with_fact(const char* name, const Use& use) {
    return guarded([&] {
        const auto fact = read_fact(name == nullptr ? "" : name);
        if (!fact) return refuse(RANKTOP_BAD_INPUT, fact.error());
        if (!is_known(*fact))
            return refuse(RANKTOP_UNKNOWN, {fmt::format("nothing gives this rank's {}", name)});
        return use(*fact);
    });
}

int number_or_minus_one(const char* name) {
    int value = 0;
    return ranktop_number(name, &value) == RANKTOP_OK ? value : -1;
}

Duration patience_of(double seconds) {
    return from_seconds(seconds > 0 ? std::min(seconds, max_seconds) : 0);
}

}  // namespace
}  // namespace ranktop::dist

using namespace ranktop;
using namespace ranktop::dist;

ranktop_status ranktop_number(const char* name, int* value) {
    return with_fact(name, [&](const Fact& fact) {
        const auto* number = std::get_if<int>(&fact.value);
        if (number == nullptr)
            return refuse(RANKTOP_BAD_INPUT, {std::string(name) + " is text", "use ranktop_text"});
        *value = *number;
        return RANKTOP_OK;
    });
}

ranktop_status ranktop_text(const char* name, const char** value) {
    return with_fact(name, [&](const Fact& fact) {
        if (const auto* number = std::get_if<int>(&fact.value)) *value = lend(std::to_string(*number));
        if (const auto* text = std::get_if<std::string>(&fact.value)) *value = lend(*text);
        if (const auto* hosts = std::get_if<Hosts>(&fact.value)) *value = lend(join(*hosts, "\n"));
        return RANKTOP_OK;
    });
}

ranktop_status ranktop_source(const char* name, const char** source, int* assumed) {
    return with_fact(name, [&](const Fact& fact) {
        *source = lend(fact.source);
        if (assumed != nullptr) *assumed = fact.assumed ? 1 : 0;
        return RANKTOP_OK;
    });
}

int ranktop_rank() {
    return number_or_minus_one("rank");
}

int ranktop_local_rank() {
    return number_or_minus_one("local_rank");
}

int ranktop_world_size() {
    return number_or_minus_one("world_size");
}

ranktop_status ranktop_learn_hosts(double seconds) {
    return guarded([&] {
        const auto learnt = OwnJob::instance().learn_hosts(patience_of(seconds));
        if (!learnt) return refuse(RANKTOP_BAD_INPUT, learnt.error());
        return *learnt ? RANKTOP_OK : refuse(RANKTOP_UNKNOWN, {"not all ranks have told their hosts"});
    });
}

ranktop_status ranktop_rank_line(const char* device_type, const char** line) {
    return guarded([&] {
        const auto place = OwnJob::instance().place();
        const auto devices = read_devices(Environment::of_this_process());
        if (!place || !devices) return refuse(RANKTOP_BAD_INPUT, place ? devices.error() : place.error());
        *line = lend(rank_line(*place, device_type == nullptr ? *devices->type : device_type));
        return RANKTOP_OK;
    });
}

ranktop_status ranktop_torch_variables(double seconds, const char** lines, const char** warning) {
    return guarded([&] {
        auto& job = OwnJob::instance();
        const auto environment = Environment::of_this_process();
        // Read afresh: what only some ranks have learnt must not keep them from joining the others.
        const auto place = read_own_place(environment);
        if (!place) return refuse(RANKTOP_BAD_INPUT, place.error());
        // MPI needs no shared folder.
        if (expects_mpi(environment, *place) && (must_agree(environment, *place) || !place->size))
            std::ignore = job.started_mpi();
        const auto variables = torch_variables(environment, *place, patience_of(seconds), job.roster());
        if (!variables) return refuse(RANKTOP_FAILED, variables.error());
        std::string text;
        for (const auto& [name, value] : variables->settings) text += fmt::format("{}={}\n", name, value);
        *lines = lend(std::move(text));
        if (warning != nullptr) *warning = lend(variables->warning, 1);
        return RANKTOP_OK;
    });
}

ranktop_status ranktop_read_hostfile(const char* path, const char** hosts) {
    return guarded([&] {
        const auto found = launch::read_hostfile(path == nullptr ? "" : path);
        if (!found) return refuse(RANKTOP_BAD_INPUT, found.error());
        *hosts = lend(join(each_once(*found), "\n"));
        return RANKTOP_OK;
    });
}

ranktop_status ranktop_site_of(const char* host, const char** site) {
    return guarded([&] {
        const auto found = site_named_in(host == nullptr ? "" : host);
        if (found.empty()) return refuse(RANKTOP_UNKNOWN, {"that name tells of no known site"});
        *site = lend(std::string(found));
        return RANKTOP_OK;
    });
}
