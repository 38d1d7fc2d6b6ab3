#include "analysis/drift/drift.hpp"

#include <gtest/gtest.h>

#include "analysis/drift/wording.hpp"

namespace ranktop::drift {
namespace {

HostReport host(const std::string& name, const char* driver, int shm_mebibytes = 4096) {
    return {
        .host = name,
        .facts = Fact::record({{"hostname", name},
                               {"gpu", Fact::record({{"driver_version", driver}})},
                               {"shm", Fact::record({{"size_bytes", std::int64_t{shm_mebibytes} << 20}})}})};
}

std::string described(const std::vector<HostReport>& reports, const std::vector<std::string>& hosts) {
    return describe_drift(drift_of(reports), hosts);
}

TEST(Drift, IsWordedForTheOddHostOnly) {
    const std::vector reports{host("n1", "550"), host("n2", "535", 64), host("n3", "550")};
    EXPECT_EQ(described(reports, {"n2"}),
              "n2 differs from the other hosts in gpu.driver_version (535, not 550), shm.size_bytes (64 MiB, "
              "not 4 GiB). "
              "On n2, /dev/shm has only 64 MiB, too little for NCCL and data loaders.");
    EXPECT_EQ(described(reports, {"n1"}), "");
}

TEST(Drift, EitherOfTwoHostsDiffersFromTheOther) {
    const std::vector reports{host("n1", "550"), host("n2", "535")};
    EXPECT_EQ(described(reports, {"n1"}),
              "n1 differs from the other hosts in gpu.driver_version (550, not 535).");
    EXPECT_EQ(described(reports, {"n1", "n2"}), "");
}

TEST(Drift, AFaultThatAllShareSetsNoHostApart) {
    EXPECT_EQ(described({host("n1", "550", 64), host("n2", "550", 64)}, {"n1"}), "");
}

}  // namespace
}  // namespace ranktop::drift
