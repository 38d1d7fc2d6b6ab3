#include <fstream>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "node/gpu/drm.hpp"
#include "node/gpu/shares.hpp"
#include "node/gpu/xid.hpp"
#include "node/native/scratch_folder.hpp"

namespace ranktop::gpu {
namespace {

using namespace std::chrono_literals;
using GpuShares = std::vector<GpuShare>;

DeviceReading device(const std::string& id, unsigned minor, std::vector<Client> clients) {
    return {.gpu = {.id = id}, .minor = minor, .clients = std::move(clients), .lists_clients = true};
}

bool exists(int pid) {
    return pid > 0 && pid < 1000;
}

TEST(Shares, ARankGetsItsOwnProcessesAndNobodyElses) {
    const Reading reading{
        {device("a", 0, {{10, 100, 20}, {11, 50, 30}, {99, 7, 45}}), device("b", 1, {{20, 5, 0}})}};
    const auto shares =
        share_out(reading, std::vector<Holder>{{.pids = {10, 11}}, {.pids = {20}}, {.pids = {30}}}, exists);
    EXPECT_EQ(shares.by_holder, (std::vector<GpuShares>{{{"a", 50, 150}}, {{"b", 0, 5}}, {}}));
    EXPECT_EQ(shares.unmatched_processes, 0);
}

TEST(Shares, InAContainerAPidThatMatchesByChanceIsNotTaken) {
    const Reading reading{{device("a", 0, {{10, 100, 20}}), device("b", 1, {{5000, 5, 1}})}};
    const auto shares = share_out(
        reading, std::vector<Holder>{{.pids = {10, 11}, .bystanders = {10}, .minors = {1}}}, exists);
    EXPECT_EQ(shares.by_holder[0], (GpuShares{{.gpu = "b"}}));
    EXPECT_EQ(shares.unmatched_processes, 1);
}

TEST(Shares, AHostPidAddsToTheChildrenThatMatch) {
    const Reading reading{{device("a", 0, {{5000, 100, 20}, {11, 1, 2}})}};
    const auto shares =
        share_out(reading, std::vector<Holder>{{.pids = {10, 11}, .host_pids = {5000}}}, exists);
    EXPECT_EQ(shares.by_holder[0], (GpuShares{{"a", 22, 101}}));
    EXPECT_EQ(shares.unmatched_processes, 0);
}

TEST(Shares, ALostDeviceIsHeldByTheRankThatIsOnNoOther) {
    const Reading reading{{device("a", 0, {{10, 1, 1}}), {.gpu = {.id = "lost"}}}};
    const auto shares =
        share_out(reading,
                  std::vector<Holder>{
                      {.pids = {10}, .minors = {0, 1}}, {.pids = {20}, .minors = {0, 1}}, {.pids = {30}}},
                  exists);
    EXPECT_EQ(shares.by_holder, (std::vector<GpuShares>{{{"a", 1, 1}}, {{.gpu = "lost"}}, {}}));
}

TEST(Xid, IsReadFromTheKernelsLog) {
    EXPECT_EQ(parse_xid_record(
                  "4,1021,5000000,-;NVRM: Xid (PCI:0000:3B:00): 79, pid=1234, GPU has fallen off the bus.\n"),
              (LoggedXid{5s, "0000:3b:00", 79}));
    EXPECT_EQ(parse_xid_record("4,7,1,-,caller=T9;NVRM: Xid (PCI:0000:01:00 GPU-I:05): 94, Contained\n"),
              (LoggedXid{1us, "0000:01:00", 94}));
    EXPECT_EQ(parse_xid_record("6,8,1,-;a;NVRM: Xid (PCI:0000:01:00): 79, said by a program"), std::nullopt);
    EXPECT_EQ(xid_fault(79).text, "reported Xid 79 (it fell off the bus)");
}

DrmClient client(const std::string& driver, const std::string& lines, int id = 1) {
    return parse_drm_client("pos:\t0\ndrm-driver:\t" + driver +
                            "\ndrm-pdev:\t0000:03:00.0\ndrm-client-id:\t" + std::to_string(id) + "\n" + lines)
        .value();
}

GpuShare share_over_a_second(const std::vector<DrmClient>& before, const std::vector<DrmClient>& after) {
    DrmMeter meter;
    EXPECT_EQ(
        meter.measure(std::vector<std::vector<DrmClient>>{before}, Clock::time_point(1s))[0].at(0).percent,
        std::nullopt);
    return meter.measure(std::vector<std::vector<DrmClient>>{after}, Clock::time_point(2s))[0].at(0);
}

TEST(Drm, AmdCountsAClientOnceHoweverOftenItIsOpen) {
    const auto before = client("amdgpu", "drm-memory-vram:\t1 KiB\ndrm-engine-gfx:\t100 ns\n");
    const auto after =
        client("amdgpu",
               "drm-memory-vram:\t2048 KiB\ndrm-resident-vram:\t2 MiB\ndrm-memory-gtt:\t9 KiB\n"
               "drm-engine-gfx:\t200 ns\ndrm-engine-compute:\t250000000 ns\n");
    EXPECT_EQ(share_over_a_second({before, before}, {after, after}), (GpuShare{"0000:03:00.0", 25, 2 << 20}));
}

TEST(Drm, I915MindsTheNumberOfEngines) {
    const std::string rest =
        "drm-engine-capacity-compute:\t4\ndrm-total-local0:\t3 MiB\ndrm-total-system0:\t1 MiB\n";
    EXPECT_EQ(share_over_a_second({client("i915", "drm-engine-compute:\t0 ns\n" + rest)},
                                  {client("i915", "drm-engine-compute:\t2000000000 ns\n" + rest)}),
              (GpuShare{"0000:03:00.0", 50, 3 << 20}));
}

TEST(Drm, XeCountsCycles) {
    const std::string rest =
        "drm-engine-capacity-ccs:\t2\ndrm-resident-vram0:\t512\ndrm-total-vram0:\t1 MiB\n";
    EXPECT_EQ(
        share_over_a_second({client("xe", "drm-cycles-ccs:\t100\ndrm-total-cycles-ccs:\t1000\n" + rest)},
                            {client("xe", "drm-cycles-ccs:\t400\ndrm-total-cycles-ccs:\t1200\n" + rest)}),
        (GpuShare{"0000:03:00.0", 75, 512}));
}

TEST(Drm, ADriverThatCountsNoTimeGivesNoUse) {
    const auto rocm = client("amdgpu", "drm-memory-vram:\t1 MiB\n");
    EXPECT_EQ(share_over_a_second({rocm}, {rocm}).percent, std::nullopt);
    EXPECT_FALSE(parse_drm_client("pos:\t0\nflags:\t02\n"));
}

TEST(Drm, ADeviceIsDescribedByItsFolderIfItHasOne) {
    const ScratchFolder devices;
    const DrmClient amd{.driver = "amdgpu", .device = "0000:c1:00.0"};
    EXPECT_EQ(describe_drm_device(amd, devices.path()).label, amd.device);

    const auto folder = std::filesystem::path(devices.path()) / amd.device;
    std::filesystem::create_directories(folder / "drm/card3");
    std::ofstream(folder / "gpu_busy_percent") << "37\n";
    std::ofstream(folder / "mem_info_vram_total") << "68702699520\n";
    const auto gpu = describe_drm_device(amd, devices.path());
    EXPECT_EQ(gpu.label, "3");
    EXPECT_EQ(gpu.percent, 37);
    EXPECT_EQ(gpu.memory_total_bytes, 68'702'699'520U);
    EXPECT_EQ(gpu.memory_used_bytes, std::nullopt);
}

RC_GTEST_PROP(Drm, UseStaysWithinBounds, (std::uint64_t before, std::uint64_t after, std::uint8_t capacity)) {
    const auto at = [&](std::uint64_t busy) {
        return client("i915", "drm-engine-render:\t" + std::to_string(busy) +
                                  " ns\ndrm-engine-capacity-render:\t" + std::to_string(capacity));
    };
    const auto percent = share_over_a_second({at(before)}, {at(after)}).percent.value();
    RC_ASSERT(percent >= 0 && percent <= 100);
}

}  // namespace
}  // namespace ranktop::gpu
