#include "launch/launchers.hpp"

#include <algorithm>

#include <gtest/gtest.h>

#include "base/shell.hpp"
#include "launch/allocation.hpp"
#include "launch/arguments.hpp"
#include "launch/programs.hpp"

namespace ranktop::launch {
namespace {

using Words = std::vector<std::string>;

Words words(std::string_view line) {
    return split_command(line).value();
}

Environment environment(std::string settings) {
    std::ranges::replace(settings, ' ', '\0');
    return Environment(settings);
}

/// As "launcher rank/size", likeliest first.
Words claims(const std::string& settings) {
    Words found;
    auto all = read_claims(environment(settings));
    drop_echoes(all);
    for (const auto& claim : all) {
        found.push_back(std::string(claim.launcher->name) + ' ' + std::to_string(claim.rank) + '/' +
                        std::to_string(claim.size.value_or(0)));
    }
    return found;
}

std::string key(const std::string& settings) {
    return read_claims(environment(settings)).at(0).identity.key();
}

TEST(Claims, AllValuesOfOneComeFromOneLauncher) {
    const std::string step = " SLURM_JOB_ID=5 SLURM_STEP_ID=0 SLURM_PROCID=1 SLURM_NTASKS=2";
    EXPECT_EQ(claims("TORCHELASTIC_RUN_ID=none RANK=3 LOCAL_RANK=1 WORLD_SIZE=4" + step),
              (Words{"torchrun 3/4", "srun 1/2"}));
    EXPECT_EQ(claims("OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=6" + step),
              (Words{"openmpi 5/6", "srun 1/2"}));
    EXPECT_EQ(claims("PMI_RANK=1 PMI_SIZE=2" + step), (Words{"srun 1/2", "pmi 1/2"}));
    EXPECT_EQ(claims("RANK=1 WORLD_SIZE=2" + step), Words{"srun 1/2"});
    EXPECT_EQ(claims("RANK=1 WORLD_SIZE=4" + step), (Words{"env 1/4", "srun 1/2"}));
    EXPECT_EQ(claims("RANK=1 NODE_RANK=1 LOCAL_RANK=1 WORLD_SIZE=4"), Words{"lightning 1/4"});
    EXPECT_EQ(claims("PMI_ID=2 MPI_LOCALRANKID=0"), Words{"hydra 2/0"});
}

TEST(Claims, ABatchScriptOrAnInteractiveShellIsNoStep) {
    EXPECT_EQ(claims("SLURM_JOB_ID=5 SLURM_PROCID=0 SLURM_NTASKS=8"), Words{"sbatch 0/1"});
    EXPECT_EQ(claims("SLURM_JOB_ID=5 SLURM_STEP_ID=4294967290 SLURM_PROCID=0 SLURM_NTASKS=8"),
              Words{"sbatch 0/1"});
    EXPECT_EQ(claims("SLURM_JOB_ID=5 SLURM_NTASKS=8"), Words{});
}

TEST(Claims, NonsenseClaimsNothing) {
    for (const auto* settings : {"RANK=captain WORLD_SIZE=2", "RANK=2 WORLD_SIZE=2", "RANK=-1 WORLD_SIZE=2",
                                 "RANK=1", "PALS_RANKID=99999999"}) {
        EXPECT_EQ(claims(settings), Words{}) << settings;
    }
}

TEST(Claims, OpenMpiNamesItsLauncher) {
    EXPECT_EQ(key("OMPI_COMM_WORLD_RANK=0 PMIX_NAMESPACE=prterun-gpu-7.site-4121@1"),
              prterun_identity("gpu-7", 4121).key());
    EXPECT_NE(key("OMPI_COMM_WORLD_RANK=0 PMIX_NAMESPACE=prterun-gpu-7-4121@2"),
              prterun_identity("gpu-7", 4121).key());
    EXPECT_EQ(key("OMPI_COMM_WORLD_RANK=0 OMPI_MCA_orte_hnp_uri=77.0;tcp://10.0.0.1,10.1.0.1:4000;ud://1.2"),
              endpoint_identity("10.0.0.1:4000").key());
}

TEST(Programs, AreKnownByWhatTheyRun) {
    const auto role = [](const char* line) { return recognise_program(words(line)).role; };
    EXPECT_EQ(role("/opt/bin/python3.12 /opt/bin/torchrun --standalone t.py"), Role::launcher);
    EXPECT_EQ(role("python -W ignore -um torch.distributed.run t.py"), Role::launcher);
    EXPECT_EQ(role("/bin/sh /opt/intel/bin/mpirun -n 2 a.out"), Role::launcher);
    EXPECT_EQ(role("'slurmstepd: [5.0]'"), Role::daemon);
    EXPECT_EQ(role("-bash"), Role::wrapper);
    EXPECT_EQ(role("python -c 'from multiprocessing.spawn import spawn_main'"), Role::helper);
    EXPECT_EQ(role("python train.py -m torch.distributed.run"), Role::program);
    EXPECT_EQ(role("./mpirun_test"), Role::program);
}

TEST(Arguments, GiveThePlanOfALaunch) {
    const auto plan =
        read_launch_plan(words("mpirun -np 2 -H a:2,b --hostfile=h --map-by rankfile:file=r x : -n 3 y"));
    EXPECT_EQ(plan.size, 5);
    EXPECT_EQ(plan.hosts, (Words{"a", "b"}));
    EXPECT_EQ(plan.hostfile, "h");
    EXPECT_EQ(plan.rankfile, "r");
    EXPECT_EQ(read_launch_plan(words("torchrun --nnodes 3 --nproc_per_node=8 t.py")).size, 24);
    EXPECT_EQ(read_launch_plan(words("torchrun --nnodes 1:3 --nproc_per_node=8 t.py")).size, std::nullopt);
    EXPECT_EQ(read_launch_plan(words("mpirun --mca a b -H a -n 2 ./serve --host db")).hosts, Words{"a"});
    EXPECT_EQ(read_launch_plan(words("mpirun -n 2 ./serve --host db")).hosts, Words{});
    EXPECT_EQ(read_launch_plan(words("launch --world_info=eyJhIjogWzBdLCAiYiI6IFswXX0=")).hosts,
              (Words{"a", "b"}));
}

TEST(Arguments, GiveTheHostsOfLoginsAndOfOpenMpi4) {
    EXPECT_EQ(ssh_destination(words("ssh -x -o A=b -p22 -ql me node01 orted")), "node01");
    EXPECT_EQ(ssh_destination(words("ssh -V")), std::nullopt);
    EXPECT_EQ(expand_orte_nodes("login,node[2:1-2,10],x[3:7]b@0(5)"),
              (Words{"login", "node01", "node02", "node10", "x007b"}));
    EXPECT_EQ(expand_orte_nodes("node[x]"), Words{});
}

TEST(Allocation, LsfListsItsHostsInAVariable) {
    Environment lsf;
    lsf.set("LSB_HOSTS", "batch1 a a b");
    EXPECT_EQ(allocated_hosts(lsf).value(), (Words{"batch1", "a", "b"}));
    EXPECT_TRUE(
        allocated_hosts(environment("PBS_NODEFILE=/absent")).error().cause.starts_with("PBS_NODEFILE: "));
}

}  // namespace
}  // namespace ranktop::launch
