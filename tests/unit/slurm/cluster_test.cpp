#include <algorithm>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "model/cluster_units.hpp"
#include "model/host_list.hpp"
#include "slurm/collector.hpp"
#include "slurm/json_records.hpp"
#include "slurm/queue_reader.hpp"
#include "slurm/schedule.hpp"
#include "slurm/snapshot_file.hpp"
#include "slurm/text_reader.hpp"

namespace ranktop::slurm {
namespace {

using cluster::Cluster;

const std::string text =
    "NodeName=n1 CPUAlloc=2 CPUTot=8\r\n Gres=gpu:a100:4(S:0,1),shard:8 "
    "GresUsed=gpu:a100:1(IDX:2),shard:1(1/2,0/2)\r\n"
    " RealMemory=1000 State=MIXED+DRAIN\r\n Reason=fan [root@1]\r\n\r\n"
    "JobId=9 ArrayJobId=7 ArrayTaskId=1 JobName=a b\n UserId=ann(5) JobState=RUNNING TimeLimit=1-02:03:04\n"
    " StartTime=2025-01-02T03:04:05 NodeList=n[1-2] TRES=mem=1.5G\n Nodes=n[1-2] CPU_IDs=0-1 Mem=9 "
    "GRES=gpu:1(IDX:2)\n"
    "ReservationName=r Nodes=n1 Flags=MAINT\n NodeName=n1 CoreIDs=0\nName|GrpTRES\nq|gres/gpu=4\n";

const std::string json = R"json({"meta": {"command": ["a"]},
    "jobs": [{"job_id": 3, "name": "}\"{\\", "job_state": ["RUNNING"], "nodes": "n1",
              "gres_detail": ["gpu:2(IDX:0-1)"]}],
    "nodes": [{"name": "n1", "state": "idle", "cpus": 4}]})json";

/// Feeds the bytes in pieces of one size.
Result<Cluster> read(std::string_view bytes, bool as_json, std::size_t piece = 1 << 20) {
    Collector collector;
    JsonRecordReader::Facts facts;
    JsonRecordReader json_reader(collector.sink(), facts, 1);
    TextReader text_reader(collector.sink());
    RecordReader& reader = as_json ? static_cast<RecordReader&>(json_reader) : text_reader;
    for (std::size_t at = 0; at < bytes.size(); at += piece)
        RANKTOP_TRY(reader.feed(bytes.substr(at, piece)));
    RANKTOP_TRY(reader.finish());
    return collector.cluster();
}

std::size_t place_in(const std::string& bytes) {
    return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, bytes.size()));
}

TEST(Readers, GiveTheSameHoweverTheBytesArrive) {
    const auto from_text = read(text, false).value();
    const auto from_json = read(json, true).value();
    EXPECT_EQ(from_text.jobs.at(0).id, "7_1");
    EXPECT_EQ(from_text.jobs.at(0).limit_seconds, 93784);
    EXPECT_EQ(from_text.nodes.size(), 1U);
    EXPECT_EQ(from_json.jobs.at(0).name, "}\"{\\");
    for (std::size_t piece = 1; piece < 40; ++piece) {
        EXPECT_TRUE(read(text, false, piece) == from_text) << piece;
        EXPECT_TRUE(read(json, true, piece) == from_json) << piece;
    }
}

TEST(Readers, RefuseDamageOrKeepCountsSound) {
    EXPECT_TRUE(rc::check([](bool as_json) {
        auto bytes = as_json ? json : text;
        for (int i = 0; i < 4; ++i)
            bytes.replace(
                place_in(bytes), 1,
                *rc::gen::element<std::string>("", "(", ")", ":", "-", "=", ",", "[", "\n", "99999999999"));
        for (const auto& job : read(bytes, as_json).value_or(Cluster()).jobs)
            RC_ASSERT(job.gpus >= 0 && job.cpus >= 0 && job.tasks > 0);
    }));
}

TEST(Queue, AnyNameComesThrough) {
    EXPECT_TRUE(rc::check([](const std::string& name) {
        Collector collector;
        QueueReader reader(collector.sink());
        const auto format = reader.format();
        const auto separator = format.substr(format.rfind(':') + 1);
        for (const std::string id : {"1", "2"}) {
            auto line = id;
            for (auto fields = std::ranges::count(format, ','); fields > 0; --fields) line += separator;
            line.append(name).append(separator).append("\n");
            const auto cut = place_in(line);
            RC_ASSERT(reader.feed(line.substr(0, cut)) && reader.feed(line.substr(cut)));
        }
        RC_ASSERT(reader.finish().has_value());
        RC_ASSERT(collector.cluster().jobs.size() == 2U && collector.cluster().jobs[1].name == name);
    }));
}

TEST(Bulletin, ComesBackWholeOrNotAtAll) {
    const Bulletin bulletin{{.host = "login", .failures = 2, .last_error = Error{"down"}},
                            std::make_shared<const Cluster>(read(text, false).value())};
    const auto bytes = encode_bulletin(bulletin, "site").value();
    const auto is_the_same = [&](const Result<Bulletin>& other) {
        return other->attempt == bulletin.attempt && *other->cluster == *bulletin.cluster;
    };
    EXPECT_TRUE(is_the_same(decode_bulletin(bytes, "site").value()));
    EXPECT_FALSE(decode_bulletin(bytes, "other"));
    for (std::size_t at = 0; at < bytes.size(); ++at) {
        EXPECT_FALSE(decode_bulletin(bytes.substr(0, at), "site")) << at;
        auto damaged = bytes;
        damaged[at] ^= 4;
        const auto decoded = decode_bulletin(damaged, "site");
        EXPECT_TRUE(!decoded || is_the_same(decoded)) << at;
    }
}

TEST(Schedule, BacksOffUpToALimitAndLetsThePublisherGoFirst) {
    std::vector<std::int64_t> pauses;
    for (const int failures : {0, 1, 2, 3, 4, 1000})
        pauses.push_back(pause_after({.failures = failures}, 60'000) / 1000);
    EXPECT_EQ(pauses, (std::vector<std::int64_t>{60, 60, 120, 240, 300, 300}));

    const cluster::Attempt attempt{.ended_ms = 5000, .took_ms = 2000, .refresh_ms = 30'000};
    const auto latest = next_turn(attempt, 30'000, true, 1);
    EXPECT_LT(next_turn(attempt, 30'000, true, 0), latest);
    EXPECT_LT(latest + attempt.took_ms, next_turn(attempt, 30'000, false, 0));
    EXPECT_LT(next_turn(attempt, 30'000, false, 1) + attempt.took_ms, site_lapses(attempt, 0));
}

TEST(Units, AreReadAsSlurmWritesThem) {
    EXPECT_EQ(cluster::parse_memory("62.50G"), 64000 * cluster::mebibyte);
    EXPECT_EQ(cluster::parse_memory("4000"), 4000 * cluster::mebibyte);
    EXPECT_EQ(cluster::parse_memory("-1G"), std::nullopt);
    EXPECT_EQ(cluster::parse_time_span("90"), 5400);
    EXPECT_EQ(cluster::parse_time_span("3:05"), 185);
    EXPECT_EQ(cluster::parse_time_span("2-12"), 216000);
    EXPECT_EQ(cluster::parse_time_span("UNLIMITED"), std::nullopt);
    EXPECT_EQ(count_hosts("a,r[0-1]b[1-3,7],c"), 10U);
    EXPECT_EQ(count_hosts("a\fb\n,n[ 1 - 3 ]"), 5U);
}

}  // namespace
}  // namespace ranktop::slurm
