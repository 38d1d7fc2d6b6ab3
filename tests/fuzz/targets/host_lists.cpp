#include <algorithm>

#include "base/text.hpp"
#include "launch/arguments.hpp"
#include "launch/host_files.hpp"
#include "model/host_list.hpp"
#include "model/rank_set.hpp"
#include "target.hpp"

namespace ranktop::fuzz {
namespace {

bool are_hosts(const std::vector<std::string>& hosts) {
    require(hosts.size() <= max_hosts, "a list is bounded");
    require(std::ranges::all_of(hosts, is_host_name), "no host can be an option or several words");
    return !hosts.empty();
}

bool slurm_notation(std::string_view text) {
    const auto count = count_hosts(text);
    const auto hosts = expand_hosts(text);
    if (!hosts) return false;
    const auto compressed = compress_hosts(*hosts);
    require(expand_hosts(compressed) == *hosts, "a compressed list expands to the same hosts");
    require(count_hosts(compressed) == hosts->size(), "counting agrees with expanding");
    require(count >= hosts->size(), "a count that bounds work is never too low");
    return are_hosts(*hosts);
}

bool option(std::string_view text) {
    const auto hosts = launch::parse_host_option(text);
    return hosts && are_hosts(*hosts);
}

bool orte_notation(std::string_view text) {
    return are_hosts(launch::expand_orte_nodes(text));
}

bool command_line(std::string_view text) {
    const auto words = split(text, ' ');
    const std::vector<std::string> command(words.begin(), words.end());
    const auto plan = launch::read_launch_plan(command);
    require(!plan.size || (*plan.size > 0 && *plan.size <= max_job_size), "a planned size is a job's");
    const auto destination = launch::ssh_destination(command);
    return are_hosts(plan.hosts) || (destination && are_hosts({*destination})) || plan.size;
}

bool rank_sets(std::string_view text) {
    const auto middle = text.find(';');
    const auto some = RankSet::parse(text.substr(0, middle));
    const auto others = RankSet::parse(text.substr(middle + 1));
    if (!some || !others) return false;
    require(RankSet::parse(some->to_string()) == *some, "a set reads back as itself");
    auto all = *some;
    all.insert(*others);
    const auto rest = all.without(*others);
    require(rest.size() + others->size() == all.size(), "a set and the rest make the whole");
    for (const auto [first, last] : rest.ranges())
        require(some->contains(first) && !others->contains(last), "the rest is of the first set alone");
    return true;
}

const Target target{
    "host_lists",
    {{"slurm", slurm_notation,
      [] {
          return Seeds{"a,n[01-03,7]-ib", "r[1-2]n[8-11] login.site.org", "me@10.0.0.1,fe80::1,n9,n10,n010"};
      }},
     {"option", option, [] { return Seeds{"a:2,b:2", "node[01-04]:4:ib0,::1"}; }},
     {"orte", orte_notation, [] { return Seeds{"login,node[2:1-3,7]@0(5)"}; }},
     {"command", command_line,
      [] {
          return Seeds{
              "mpirun -np 4 -H a:2,b:2 --hostfile h --map-by rankfile:file=r a.out : -n 2 b.out",
              "torchrun --nnodes=2:4 --nproc-per-node 8 --rdzv-endpoint n1:29400 --rdzv-id 7 train.py",
              "python -m deepspeed.launcher.launch --world_info=eyJuMSI6IFswLCAxXX0= train.py",
              "ssh -x -p 22 me@n1 orted"};
      }},
     {"ranks", rank_sets, [] { return Seeds{"0-3,8;2-9", "7, 5 - 6,4194303;0"}; }}}};

}  // namespace
}  // namespace ranktop::fuzz
