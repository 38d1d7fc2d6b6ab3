// The probes on made-up trees of /sys and /proc.
#include <fstream>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "node/native/scratch_folder.hpp"
#include "node/probe/embedded_text.hpp"
#include "node/probe/probes.hpp"

namespace ranktop::probe {
namespace {

class Trees : public testing::Test {
protected:
    /// A text that starts with `-> ` makes a link.
    void write(std::initializer_list<std::pair<std::string, std::string>> files) const {
        for (const auto& [name, text] : files) {
            const std::filesystem::path path = folder.path() + name;
            create_directories(path.parent_path());
            if (text.starts_with("-> ")) {
                create_symlink(text.substr(3), path);
            } else {
                std::ofstream(path) << text << '\n';
            }
        }
    }

    Fact facts_of(Outcome (*probe)(const Viewpoint&, Fact&), Presence expected = Presence::present) const {
        Fact facts;
        EXPECT_TRUE(probe(viewpoint, facts) == expected);
        return facts;
    }

    ScratchFolder folder;
    Viewpoint viewpoint{.pid = 1, .machine = FileTree(folder.path()), .files = FileTree(folder.path())};
};

TEST_F(Trees, LinksStayInsideTheRoot) {
    write({{"/etc/os-release", "-> /usr/lib/release"},
           {"/usr/lib/release", "NAME=x\nPRETTY_NAME='Rocky 9'"},
           {"/up", "-> ../../../../../etc/passwd"},
           {"/loop", "-> loop"}});
    EXPECT_EQ(facts_of(probe_system)["cpu"]["os_release"].text, "Rocky 9");
    EXPECT_FALSE(viewpoint.files.exists("/up"));
    EXPECT_FALSE(viewpoint.files.exists("/loop"));
}

TEST_F(Trees, AnArmHostWithTwoNodesInAContainer) {
    write({{"/proc/cpuinfo", "processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd4f"},
           {"/proc/meminfo", "MemTotal:    4 kB"},
           {"/proc/sys/kernel/yama/ptrace_scope", "2"},
           {"/sys/devices/system/node/node10/cpulist", "72-143"},
           {"/sys/devices/system/node/node2/cpulist", "0-71"},
           {"/sys/devices/system/node/node2/meminfo", "Node 2 MemTotal:    2 kB"},
           {"/sys/devices/system/node/online", "2,10"},
           {"/sys/module/nvidia_peermem/version", "550.54"},
           {"/.singularity.d/runscript", ""}});
    const auto facts = facts_of(probe_system);
    EXPECT_EQ(facts["cpu"]["model_name"].text, "ARM implementer 0x41 part 0xd4f");
    EXPECT_EQ(
        facts["numa"].json(),
        R"({"node2":{"cpus":"0-71","memory_bytes":2048},"node10":{"cpus":"72-143","memory_bytes":null}})");
    EXPECT_EQ(facts["memory_bytes"].number(), 4096);
    EXPECT_EQ(facts["ptrace_scope"].number(), 2);
    EXPECT_EQ(facts["container"].text, "singularity");
    EXPECT_EQ(facts["kernel_modules"].json(), R"({"nvidia_peermem":"550.54"})");
}

TEST_F(Trees, TheTightestCgroupAboveCounts) {
    write({{"/proc/1/cgroup", "0::/slurm/job_7/step_0"},
           {"/sys/fs/cgroup/slurm/job_7/memory.max", "1000"},
           {"/sys/fs/cgroup/slurm/job_7/cpu.max", "max 100000"},
           {"/sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max"},
           {"/sys/fs/cgroup/slurm/job_7/step_0/cpu.max", "250000 100000"},
           {"/sys/fs/cgroup/slurm/memory.max", "9000"}});
    EXPECT_EQ(facts_of(probe_process)["cgroup"].json(), R"({"memory_bytes":1000,"cpus":2.5})");
}

TEST_F(Trees, CgroupsOfTheFirstVersion) {
    write({{"/proc/1/cgroup", "4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc"},
           {"/sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712"},
           {"/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000"},
           {"/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000"}});
    EXPECT_EQ(facts_of(probe_process)["cgroup"].json(), R"({"memory_bytes":"unlimited","cpus":4})");
}

TEST_F(Trees, RdmaPortsOfAnyVendor) {
    EXPECT_EQ(facts_of(probe_rdma, Presence::absent)["comm_device"].json(), "[]");
    const std::string roce = "/sys/class/infiniband/bnxt_re0/ports/1/";
    const std::string over_ipv4 = "0000:0000:0000:0000:0000:ffff:0a00:0001";
    write({{roce + "rate", "2.5 Gb/sec (1X SDR)"},
           {roce + "state", "4: ACTIVE"},
           {roce + "link_layer", "Ethernet"},
           {roce + "gids/0", "fe80:0000:0000:0000:0000:0000:0000:0001"},
           {roce + "gid_attrs/types/0", "RoCE v2"},
           {roce + "gids/1", over_ipv4},
           {roce + "gid_attrs/types/1", "IB/RoCE v1"},
           {roce + "gids/2", over_ipv4},
           {roce + "gid_attrs/types/2", "RoCE v2"},
           {"/sys/class/infiniband/hfi1_0/ports/2/state", "1: DOWN"}});
    const auto facts = facts_of(probe_rdma);
    EXPECT_EQ(
        facts["comm_device"].json(),
        R"j(["bnxt_re0:1 -> 2.5 Gb/sec (1X SDR) (4: ACTIVE, Ethernet)","hfi1_0:2 -> ? (1: DOWN, ?)"])j");
    EXPECT_EQ(facts["rdma"]["bnxt_re0:1"]["roce_v2_gid_index"].number(), 2);
    EXPECT_EQ(facts["rdma"]["bnxt_re0:1"]["rate_gbps"].number(), 2.5);
    EXPECT_EQ(facts["rdma"]["hfi1_0:2"]["state"].text, "DOWN");
}

TEST_F(Trees, AFolderThatCannotBeListedIsAFailure) {
    write({{"/sys/class/infiniband", "not a folder"}});
    Fact facts;
    EXPECT_FALSE(probe_rdma(viewpoint, facts).has_value());
}

TEST_F(Trees, InterfacesWithoutThoseOfContainers) {
    write({{"/sys/class/net/ib0/mtu", "4092"},
           {"/sys/class/net/ib0/operstate", "down"},
           {"/sys/class/net/ib0/speed", "-1"},
           {"/sys/class/net/lo/mtu", "65536"},
           {"/sys/class/net/veth12ab/mtu", "1500"},
           {"/sys/class/net/bonding_masters", ""}});
    EXPECT_EQ(facts_of(probe_network)["network"].json(),
              R"({"ib0":{"state":"down","mtu":4092,"speed_mbps":null,"driver":null}})");
}

TEST_F(Trees, GpusOfThreeVendorsWithoutTheirLibraries) {
    facts_of(probe_gpu_files, Presence::absent);
    write(
        {{"/proc/driver/nvidia/version",
          "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  590.48.01  Release Build"},
         {"/proc/driver/nvidia/gpus/0000:00:09.0/information", "Model: \t\t NVIDIA H100 80GB HBM3\nIRQ: 11"},
         {"/sys/class/drm/card0/device/vendor", "0x1a03"},
         {"/sys/class/drm/card1/device", "-> /sys/devices/0000:1e:00.0"},
         {"/sys/class/drm/card1-DP-1/device/vendor", "0x1002"},
         {"/sys/devices/0000:1e:00.0/vendor", "0x1002"},
         {"/sys/devices/0000:1e:00.0/product_name", "Instinct MI100"},
         {"/sys/devices/0000:1e:00.0/mem_info_vram_total", "34342961152"},
         {"/sys/devices/0000:1e:00.0/ras/umc_err_count", "ue: 2\nce: 7"},
         {"/sys/class/drm/card2/device/vendor", "0x8086"},
         {"/sys/class/drm/card2/device/device", "0x0bd5"},
         {"/usr/share/hwdata/pci.ids",
          "#\n1002  AMD\n\t0bd5  Other\n8086  Intel\n# a note\n\t0bd5  Max 1550\n"},
         {"/opt/rocm/.info/version", "6.2.0"}});
    const auto gpu = facts_of(probe_gpu_files)["gpu"];
    EXPECT_EQ(gpu["driver_version"].text, "590.48.01");
    EXPECT_EQ(gpu["rocm_version"].text, "6.2.0");
    const auto& devices = gpu["details"].members;
    ASSERT_EQ(devices.size(), 3);
    EXPECT_EQ(devices[0]["name"].text, "NVIDIA H100 80GB HBM3");
    EXPECT_EQ(devices[1]["name"].text, "AMD Instinct MI100");
    EXPECT_EQ(devices[1]["pci_address"].text, "0000:1e:00.0");
    EXPECT_EQ(devices[1]["memory_bytes"].json(), "34342961152");
    EXPECT_EQ(devices[1]["faults"].json(), R"(["has 2 uncorrected errors"])");
    EXPECT_EQ(devices[2]["name"].text, "Intel Max 1550");
}

TEST_F(Trees, TheUsersNcclSettingsGoBeforeTheSites) {
    write({{"/etc/nccl.conf", "NCCL_DEBUG=WARN\nNCCL_IB_HCA=mlx5"},
           {"/job/mine.conf", "NCCL_DEBUG=INFO\nno setting"}});
    viewpoint.folder = "/job";
    viewpoint.environment.set("NCCL_CONF_FILE", "mine.conf");
    EXPECT_EQ(facts_of(probe_nccl)["nccl"]["config"].json(), R"({"NCCL_DEBUG":"INFO","NCCL_IB_HCA":"mlx5"})");
}

TEST_F(Trees, ADamagedLibraryIsReadWithinBounds) {
    EXPECT_TRUE(rc::check([&](const std::string& bytes) {
        write({{"/library", "\177ELF" + bytes + bytes + bytes}});
        RC_ASSERT(constants_of(viewpoint.files, "/library").size() <= 2 * (3 * bytes.size() + 5));
    }));
}

}  // namespace
}  // namespace ranktop::probe
