#include "launch/host_files.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/text.hpp"
#include "launch/allocation.hpp"
#include "launch/launchers.hpp"
#include "model/host_list.hpp"
#include "model/rank_set.hpp"
#include "target.hpp"

namespace ranktop::fuzz {
namespace {

bool refused(const Error& error) {
    require(!error.remedy.empty() && error.cause.size() < 1000, "a refusal is short and has a remedy");
    return false;
}

bool hostfile(std::string_view bytes) {
    const auto hosts = launch::read_hostfile(FileInMemory(bytes).path());
    if (!hosts) return refused(hosts.error());
    require(std::ranges::all_of(*hosts, is_host_name), "no host can be an option or several words");
    require(std::set(hosts->begin(), hosts->end()).size() == hosts->size(), "each host comes once");
    return true;
}

bool rankfile(std::string_view bytes) {
    const auto ranks = launch::read_rankfile(FileInMemory(bytes).path());
    if (!ranks) return refused(ranks.error());
    std::string text;
    for (const auto& [rank, host] : *ranks)
        text += fmt::format("rank {}={}\n", rank, host.empty() ? "+n0" : host);
    require(launch::parse_rankfile(text, "") == *ranks, "a rankfile reads back as itself");
    return true;
}

/// A variable on each line.
bool variables(std::string_view lines) {
    std::string block(lines);
    std::ranges::replace(block, '\n', '\0');
    const Environment environment(block);
    auto claims = launch::read_claims(environment);
    launch::drop_echoes(claims);
    for (const auto& claim : claims) {
        const int size = claim.size.value_or(max_job_size);
        require(claim.rank >= 0 && claim.rank < size && size <= max_job_size,
                "a rank is within a job's size");
    }
    // The others name files, which the fuzzer must not choose.
    if (launch::allocation_variable(environment).ends_with("HOSTS"))
        return launch::allocated_hosts(environment).has_value();
    return !claims.empty();
}

Seeds hostfiles() {
    return {"# two\nnode01 slots=4 max_slots = 8\r\nme@node02:4\n",
            "n[01-04],b\n10.0.0.1 4 all.q@n1 UNDEFINED\n::1\n", "\xef\xbb\xbfn1\xc2\xa0slots=2",
            as_utf16("a:2:ib0\r\nb\r\n")};
}

Seeds rankfiles() {
    return {"rank 1=b slot=0-3\nrank 0 = a slot=1:0,2 # first\n", as_utf16("rank 0=+n0 slot=*\r\n")};
}

Seeds environments() {
    Seeds seeds{"LSB_MCPU_HOSTS=a 4 b 4\n", "LSB_HOSTS=a a b\n"};
    for (const auto& launcher : launch::launchers()) {
        seeds.push_back(fmt::format(
            "{}=0\n{}=4\n{}=0\n{}=2\n{}=1\nMASTER_ADDR=n1\nMASTER_PORT=29500\nSLURM_JOB_ID=7\n",
            launcher.rank[0], launcher.size[0], launcher.local_rank, launcher.local_size, launcher.marker));
    }
    return seeds;
}

const Target target{"host_files",
                    {{"hostfile", hostfile, hostfiles},
                     {"rankfile", rankfile, rankfiles},
                     {"variables", variables, environments}}};

}  // namespace
}  // namespace ranktop::fuzz
