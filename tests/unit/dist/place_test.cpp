#include "dist/place.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <future>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "base/files.hpp"
#include "dist/facts.hpp"
#include "dist/site.hpp"
#include "dist/torch_variables.hpp"
#include "node/native/scratch_folder.hpp"

namespace ranktop::dist {
namespace {

using namespace std::chrono_literals;

const std::string step =
    " SLURM_JOB_ID=5 SLURM_STEP_ID=0 SLURM_PROCID=1 SLURM_LOCALID=0 SLURM_NODEID=1 SLURM_STEP_NUM_TASKS=2"
    " SLURM_STEP_NUM_NODES=2 SLURM_STEP_NODELIST=n[1,2] SLURM_STEP_TASKS_PER_NODE=1(x2)";
const std::string open_mpi =
    " OMPI_COMM_WORLD_RANK=7 OMPI_COMM_WORLD_LOCAL_RANK=3 OMPI_COMM_WORLD_SIZE=8 "
    "OMPI_COMM_WORLD_LOCAL_SIZE=4";

Environment environment(std::string settings) {
    std::ranges::replace(settings, ' ', '\0');
    return Environment(settings);
}

Result<Place> place_of(const std::string& settings, const Ancestry& ancestry = {}) {
    RANKTOP_LET(position, read_position(environment(settings), ancestry));
    return read_place(environment(settings), position, "n2");
}

/// As "launcher rank/size local/size node/count", with ? for what is unknown and ~ for what is assumed.
std::string summary(const std::string& settings, const Ancestry& ancestry = {}) {
    const auto place = place_of(settings, ancestry);
    if (!place) return place.error().cause;
    const auto text = [](const Count& count) {
        return count ? (count.assumed ? "~" : "") + std::to_string(*count) : "?";
    };
    return std::string(place->launcher_name()) + ' ' + text(place->rank) + '/' + text(place->size) + ' ' +
           text(place->local_rank) + '/' + text(place->local_size) + ' ' + text(place->node_index) + '/' +
           text(place->node_count);
}

std::string variable(const std::string& settings, const std::string& name) {
    const auto all = torch_variables(environment(settings), place_of(settings).value(), 0s).value().settings;
    const auto found = std::ranges::find(all, name, &std::pair<std::string, std::string>::first);
    return found == all.end() ? "unset" : found->second;
}

TEST(Place, EveryLauncherIsRead) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"", " 0/1 0/1 0/1"},
        {step, "srun 1/2 0/1 1/2"},
        {open_mpi, "openmpi 7/8 3/4 ~1/~2"},
        {"TORCHELASTIC_RUN_ID=x RANK=3 LOCAL_RANK=1 WORLD_SIZE=4 LOCAL_WORLD_SIZE=2 GROUP_RANK=1 "
         "GROUP_WORLD_SIZE=2",
         "torchrun 3/4 1/2 1/2"},
        {"CROSS_RANK=1 CROSS_SIZE=2 RANK=3 LOCAL_RANK=1 WORLD_SIZE=4 LOCAL_SIZE=2", "deepspeed 3/4 1/2 1/2"},
        {"HOROVOD_RANK=1 HOROVOD_SIZE=2 HOROVOD_LOCAL_RANK=1 HOROVOD_LOCAL_SIZE=2", "horovod 1/2 1/2 0/1"},
        {"RANK=2 WORLD_SIZE=4", "env 2/4 ?/? ?/?"},
        {"RANK=0 WORLD_SIZE=1 LOCAL_RANK=3", "env 0/1 3/1 0/1"},
        {"RANK=1 NODE_RANK=1 LOCAL_RANK=1 WORLD_SIZE=4 LOCAL_WORLD_SIZE=2", "lightning 3/4 1/2 1/~2"},
        {"JSM_NAMESPACE_RANK=1 JSM_NAMESPACE_SIZE=2 JSM_NAMESPACE_LOCAL_RANK=0 LSB_HOSTS=batch,n1,n2",
         "jsrun 1/2 0/~1 ~1/~2"},
        {"PALS_RANKID=23 PALS_LOCAL_RANKID=5 PALS_LOCAL_SIZE=6 PALS_NODEID=3 NGPU_PER_HOST=12 PMIX_RANK=23",
         "pals 23/? 5/6 3/?"},
        {"PALS_RANKID=23 PALS_LOCAL_RANKID=5 PALS_LOCAL_SIZE=6 WORLD_SIZE=24", "pals 23/24 5/6 ~3/~4"},
        {"PMI_RANK=23 PMI_SIZE=24 PALS_LOCAL_RANKID=5 PALS_LOCAL_SIZE=6 NGPU_PER_HOST=12",
         "pmi 23/24 5/6 ~3/~4"},
        {"MV2_COMM_WORLD_RANK=1 MV2_COMM_WORLD_SIZE=4 MV2_COMM_WORLD_LOCAL_RANK=0", "mvapich 1/4 0/? ?/?"},
        {"PMI_RANK=3 PMI_SIZE=4 MPI_LOCALRANKID=0 MPI_LOCALNRANKS=2", "hydra 3/4 0/2 ?/~2"},
        {"FLUX_TASK_RANK=3 FLUX_JOB_SIZE=4 FLUX_TASK_LOCAL_ID=1 FLUX_JOB_NNODES=2 PMI_RANK=3 PMI_SIZE=4",
         "flux 3/4 1/~2 ~1/2"},
        {"PMIX_RANK=2", "pmix 2/? ?/? ?/?"},
        {"SLURM_JOB_ID=5 SLURM_PROCID=0 SLURM_NTASKS=8 SLURM_JOB_NODELIST=n[2-4]", "sbatch 0/1 0/1 0/3"},
    };
    for (const auto& [settings, expected] : cases) EXPECT_EQ(summary(settings), expected) << settings;
}

TEST(Place, TheInnermostLauncherGivesEveryValue) {
    EXPECT_EQ(summary(open_mpi + " SLURM_JOB_ID=5 SLURM_PROCID=0 SLURM_LOCALID=0"), "openmpi 7/8 3/4 ~1/~2");
    EXPECT_EQ(summary("TORCHELASTIC_RUN_ID=x RANK=3 WORLD_SIZE=4" + step), "torchrun 3/4 ~1/~2 ~1/~2");
    EXPECT_EQ(summary("RANK=0 WORLD_SIZE=2" + step), "srun 1/2 0/1 1/2");
    EXPECT_EQ(summary("PALS_RANKID=1 PALS_LOCAL_RANKID=0" + step), "srun 1/2 0/1 1/2");
    const auto place = place_of(open_mpi + step).value();
    EXPECT_EQ(place.local_rank.source, "OMPI_COMM_WORLD_LOCAL_RANK");
    EXPECT_EQ(place.disagreements, Hosts{"srun: SLURM_PROCID=1, SLURM_STEP_NUM_TASKS=2"});
}

TEST(Place, WhatTheLauncherHasOnlyPassedOnDoesNotCount) {
    const std::string stale = "TORCHELASTIC_RUN_ID=x RANK=0 WORLD_SIZE=16";
    EXPECT_EQ(summary(stale + open_mpi, {.arguments = {"orted"}, .environment = environment(stale)}),
              "openmpi 7/8 3/4 ~1/~2");
    EXPECT_EQ(summary(step + " SLURM_PTY_PORT=9", {.through_a_prompt = true}), "sbatch 0/1 0/1 1/2");
}

TEST(Place, SlurmsTaskCountsAreUneven) {
    const auto on_node = [](const char* node) {
        const auto uneven =
            "SLURM_STEP_ID=0 SLURM_PROCID=0 SLURM_STEP_TASKS_PER_NODE=4(x2),3,1(x2) SLURM_NODEID=";
        return place_of(uneven + std::string(node))->local_size.value;
    };
    EXPECT_EQ((std::vector{on_node("1"), on_node("2"), on_node("4")}),
              (std::vector<std::optional<int>>{4, 3, 1}));
}

TEST(Place, ErrorsNameTheVariable) {
    for (const std::string setting :
         {"SLURM_PROCID=one", "SLURM_PROCID=-1", "SLURM_PROCID=2", "SLURM_LOCALID=1",
          "SLURM_STEP_NUM_TASKS=0", "SLURM_NODEID=2", "SLURM_PROCID=99999999999",
          "SLURM_STEP_TASKS_PER_NODE=2(x", "SLURM_STEP_NODELIST=n[1", "SLURM_JOB_NODELIST=n[1-999999999]",
          "SLURM_JOB_NODELIST=,", "RANK=1.0 WORLD_SIZE=2"}) {
        const auto message = summary(setting + step);
        EXPECT_TRUE(message.starts_with(setting.substr(0, setting.find('=')))) << message;
    }
    EXPECT_TRUE(summary("RANK=abc").starts_with("RANK is 'abc'"));
    EXPECT_TRUE(summary("WORLD_SIZE=abc").starts_with("WORLD_SIZE is 'abc'"));
    EXPECT_EQ(summary("SLURM_PROCID=1\r" + step), "srun 1/2 0/1 1/2");
}

TEST(Place, NoVariablesGiveARankOutsideItsJob) {
    Hosts names{"SLURM_STEP_ID", "SLURM_JOB_ID", "SLURM_STEP_TASKS_PER_NODE", "SLURM_JOB_NODELIST",
                "WORLD_SIZE"};
    for (const auto& row : launch::launchers()) {
        for (const auto name : {row.marker, row.rank[0], row.local_rank, row.size[0], row.local_size,
                                row.nodes.index[0], row.nodes.count[0]}) {
            if (!name.empty()) names.emplace_back(name);
        }
    }
    EXPECT_TRUE(rc::check([&] {
        std::string settings;
        for (int count = *rc::gen::inRange(0, 30); count > 0; --count)
            settings += *rc::gen::elementOf(names) + '=' +
                        *rc::gen::element<std::string>("0 ", "1 ", "2 ", "4 ", "\t ");
        const auto place = place_of(settings);
        if (!place) return;
        RC_ASSERT(*place->rank < place->size.value.value_or(max_job_size));
        RC_ASSERT(rank_line(*place, "cpu").ends_with(']'));
    }));
}

TEST(TorchVariables, TheMasterIsTheFirstHost) {
    EXPECT_EQ(variable("SLURM_STEP_NODELIST=linux[1,2]" + step, "MASTER_ADDR"), "linux1");
    EXPECT_EQ(variable("SLURM_STEP_NODELIST=nodeA,nodeB[001,003],nodeC" + step, "MASTER_ADDR"), "nodeA");
    EXPECT_EQ(variable("SLURM_PROCID=0 SLURM_NODEID=0" + step, "MASTER_PORT"), variable(step, "MASTER_PORT"));
    EXPECT_NE(variable("SLURM_STEP_ID=1" + step, "MASTER_PORT"), variable(step, "MASTER_PORT"));
    EXPECT_EQ(variable(open_mpi, "GROUP_RANK"), "unset");
}

TEST(TorchVariables, WhatCannotBeExportedIsNamed) {
    const auto warning = [](const std::string& settings) {
        return torch_variables(environment(settings), place_of(settings).value(), 0s).value().warning;
    };
    EXPECT_TRUE(warning("RANK=5 WORLD_SIZE=8 MASTER_ADDR=n1").contains("LOCAL_RANK or LOCAL_WORLD_SIZE"));
    EXPECT_EQ(warning(step), "");
}

TEST(Meeting, RanksAgreeAndRemoveTheirFilesRoundAfterRound) {
    const ScratchFolder folder;
    const auto variables = environment("HOME=" + folder.path());
    const Hosts hosts{"b", "a", "b", "c"};
    const auto attend = [&](int rank) {
        const Position position{.rank = {rank}, .size = {4}, .job = "job"};
        std::vector<int> ports;
        for (int round = 0; round < 10; ++round) {
            const auto met = meet(variables, position, hosts[rank], "test", Clock::now() + 60s).value();
            EXPECT_EQ(met.host_of_rank, hosts);
            ports.push_back(met.port);
        }
        return ports;
    };
    std::array others{std::async(attend, 1), std::async(attend, 2), std::async(attend, 3)};
    const auto ports = attend(0);
    for (auto& other : others) EXPECT_EQ(other.get(), ports);
    EXPECT_EQ(list_folder(folder.path()), Hosts{});

    const Position first{.rank = {0}, .size = {4}, .job = "job"};
    EXPECT_EQ(meet(variables, first, "b", "test", Clock::now())->absent().to_string(), "1-3");
    EXPECT_EQ(list_folder(folder.path()), Hosts{});
}

TEST(Site, OnlyItsOwnNameProvesIt) {
    for (const auto* host : {"login01", "nid001234", "x3005c0s1b0n0", "x1", "frontiersman"})
        EXPECT_EQ(site_named_in(host), "") << host;
    EXPECT_EQ(site_named_in("x3005c0s1b0n0.hsn.cm.polaris.alcf.anl.gov"), "Polaris");
    EXPECT_EQ(read_site(environment("NERSC_HOST=perlmutter"), "nid001234").value, "Perlmutter");
}

TEST(Devices, AreThoseThatThisProcessMayUse) {
    const ScratchFolder root;
    const auto add = [&](const std::string& path, const char* text = "") {
        std::filesystem::create_directories(std::filesystem::path(root.path() + path).parent_path());
        ASSERT_TRUE(replace_file(root.path() + path, text));
    };
    const auto seen = [&](const std::string& settings) {
        const auto devices = read_devices(environment(settings), root.path()).value();
        return std::to_string(*devices.accelerators) + ' ' + *devices.type + ' ' + *devices.backend;
    };
    EXPECT_EQ(seen("LOCAL_WORLD_SIZE=4 CUDA_VISIBLE_DEVICES=0"), "0 cpu gloo");
    add("/dev/dri/renderD128");
    add("/sys/class/drm/renderD128/device/vendor", "0x8086\n");
    EXPECT_EQ(seen(""), "1 xpu xccl");
    add("/dev/kfd");
    add("/sys/class/drm/renderD128/device/vendor", "0x1002\n");
    EXPECT_EQ(seen("ROCR_VISIBLE_DEVICES=0"), "1 cuda nccl");
    for (const auto* name : {"0", "1", "2", "ctl", "-uvm"}) add(std::string("/dev/nvidia") + name);
    EXPECT_EQ(seen(""), "3 cuda nccl");
    EXPECT_EQ(seen("CUDA_VISIBLE_DEVICES=2,GPU-8f,-1,0"), "2 cuda nccl");
    EXPECT_EQ(seen("CUDA_VISIBLE_DEVICES="), "0 cpu gloo");
    EXPECT_EQ(seen("NGPU_PER_HOST=12 TORCH_DEVICE=CPU:0 TORCH_BACKEND=mpi"), "12 cpu mpi");
}

}  // namespace
}  // namespace ranktop::dist
