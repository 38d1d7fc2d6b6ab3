#include "view/json/documents.hpp"

#include <cmath>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "analysis/made_up_jobs.hpp"
#include "base/json_writer.hpp"
#include "base/unicode.hpp"
#include "view/whole_output.hpp"

namespace ranktop {
namespace {

std::string json_string(std::string_view text) {
    JsonWriter json;
    json.string(text);
    return std::move(json).take();
}

TEST(Json, UnknownIsNull) {
    const std::vector<Job> jobs{{.id = "1"}, {"2", "srun", 4, "a b", {"n1", "n2"}, "9.0"}};
    EXPECT_EQ(
        jobs_json(jobs),
        R"({"schema":1,"jobs":[{"id":"1","launcher":null,"size":null,"command":null,"hosts":[],"slurm_job":null},)"
        R"({"id":"2","launcher":"srun","size":4,"command":"a b","hosts":["n1","n2"],"slurm_job":"9.0"}]})"
        "\n");
    EXPECT_EQ(jobs_json({}), "{\"schema\":1,\"jobs\":[]}\n");
}

TEST(Json, ASnapshotHasEveryRankAndAGroupForEachHole) {
    auto snapshot =
        made_up::job(2, [](int rank) { return rank == 0 ? made_up::process("f") : made_up::unreachable(); });
    snapshot.problems = {{"late"}};
    snapshot.ranks[0].still_for = std::chrono::milliseconds(1500);
    const std::string frames =
        R"("frames":[{"kind":"python","function":"f","qualified_name":null,"file":"/job/train.py","line":1}])";
    const std::string error = R"("error":")" + made_up::unreachable().error->text() + '"';
    EXPECT_EQ(
        snapshot_json(snapshot),
        R"({"schema":1,"job":{"id":"77","launcher":"torchrun","size":2,"command":"python train.py",)"
        R"("hosts":[],"slurm_job":null},"time":0.000,"ended":false,)"
        R"("problems":[{"cause":"late","remedy":null}],"ranks":[)"
        R"({"rank":0,"host":"n1","still_seconds":1.500,"pid":100,"state":"sleeping","error":null,)"
        R"("rss_bytes":1610612736,"command":"python train.py","python_version":"3.12.1","threads":[)"
        R"({"tid":100,"name":"MainThread","main":true,"gil":false,"gap":null,"wait":null,)" +
            frames +
            R"(}],"children":[]},{"rank":1,"host":"n1","still_seconds":0.000,"pid":null,"state":"unreachable",)" +
            error +
            R"(,"rss_bytes":null,"command":null,"python_version":null,"threads":[],"children":[]}],)"
            R"("groups":[{"ranks":"0","size":1,"state":null,"error":null,"still_seconds":1.500,)" +
            frames + R"(},{"ranks":"1","size":1,"state":"unreachable",)" + error +
            R"(,"still_seconds":0.000,"frames":[]}]})"
            "\n");
}

TEST(Json, NativeFramesWaitsVariablesAndTasks) {
    auto snapshot = made_up::job(3, [](int rank) {
        auto process = made_up::process("1f@/job/a.out train MPI_Recv@libmpi.so poll@libc.so.6");
        process.threads[0].wait = Wait{.kind = Wait::Kind::child, .pid = 7};
        process.threads[0].variables = {made_up::number(0, "step", rank / 2),
                                        {.name = "loss", .value = "nan", .number = NAN},
                                        made_up::number(9, "astray", 0)};
        process.tasks = {{.name = "fetch"}};
        return process;
    });
    EXPECT_FALSE(snapshot_json(snapshot).contains("variables") || snapshot_json(snapshot).contains("tasks"));
    snapshot.extras = {.locals = true, .tasks = true};
    const auto json = snapshot_json(snapshot);
    for (
        const auto* part :
        {R"("function":"a.out+0x1f","qualified_name":null,"file":null,"line":null,"library":"/job/a.out","offset":31})",
         R"("wait":{"kind":"child","text":"waiting for a child, pid 7","subject":null,"pid":7,"seconds":null,)",
         R"("variables":[{"frame":1,"scope":"local","name":"step","type":"int","value":"0","number":0},)",
         R"("value":"nan","number":null}])", R"("tasks":[{"name":"fetch","frames":[],"gap":null}])",
         R"("library":"libmpi.so","offset":null}],"differences":[{"frame":1,"scope":"local","name":"step",)",
         R"({"ranks":"2","type":"int","value":"1","number":1}],"unset":null}]}]})"})
        EXPECT_TRUE(json.contains(part)) << part << '\n' << json;
}

TEST(Json, ALargeJobComesInPiecesUntilOneIsRefused) {
    const auto snapshot = made_up::job(2000, [](int) { return made_up::process("main train"); });
    int pieces = 0;
    const auto written = write_snapshot_json(snapshot, [&](std::string_view piece) -> Result<> {
        EXPECT_LT(piece.size(), 100'000);
        if (++pieces == 3) return fail("the disk is full");
        return {};
    });
    EXPECT_FALSE(written);
    EXPECT_EQ(pieces, 3);
}

TEST(Json, StringsAreEscapedAndRepaired) {
    EXPECT_EQ(json_string("a\"b\\c\n\x1b"), R"("a\"b\\c\u000a\u001b")");
    EXPECT_EQ(json_string("é\xff\xc2\x9b"), "\"é\ufffd\\u009b\"");
}

TEST(Json, AnyBytesMakeOneHarmlessString) {
    EXPECT_TRUE(rc::check([](const std::string& bytes) {
        const auto json = json_string(bytes);
        RC_ASSERT(printable(json) == json);
        std::size_t at = 1;
        while (json.at(at) != '"') at += json[at] == '\\' ? 2 : 1;
        RC_ASSERT(at == json.size() - 1);
    }));
}

}  // namespace
}  // namespace ranktop
