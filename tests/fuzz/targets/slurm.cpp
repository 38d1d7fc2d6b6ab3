#include <algorithm>

#include "base/json_reader.hpp"
#include "base/text.hpp"
#include "model/cluster_units.hpp"
#include "model/host_list.hpp"
#include "slurm/collector.hpp"
#include "slurm/parsers.hpp"
#include "slurm/queue_reader.hpp"
#include "slurm/saved_files.hpp"
#include "slurm/snapshot_file.hpp"
#include "target.hpp"
#include "view/cluster/report.hpp"
#include "view/cluster/screen.hpp"

namespace ranktop::fuzz {
namespace {

using namespace cluster;

constexpr Time now = 1'700'000'600;
/// Drawing more would only slow the search.
constexpr std::size_t most_drawn = 20;

void draw(const std::shared_ptr<const Cluster>& shown, Mode mode) {
    const Settings settings{.viewer = {"ann"}, .mode = mode};
    const FeedState state{.cluster = shown, .role = FeedState::Role::files};
    const Scene scene(shown, settings);
    const auto jobs = scene.select({}, settings.order);
    const auto request = Request::parse("gpu=2,mem=4G,time=1h").value();
    std::string text;
    const Print print = [&](std::string_view piece) {
        text += piece;
        return Result<>();
    };
    require(write_json({state, settings, scene, jobs, now, &request}, print) && JsonDocument::parse(text),
            "what is printed as JSON is JSON");
    require(write_text({state, settings, scene, jobs, now}, {.width = 100}, print) && !text.contains('\x1b'),
            "no escape sequence reaches the terminal");
    Screen screen(settings, true);
    screen.show(state);
    require(screen.draw({80, 16}, now).size() == 16, "the screen is filled");
}

bool use(Cluster parsed, std::size_t chance) {
    const auto shown = std::make_shared<const Cluster>(std::move(parsed));
    if (shown->nodes.size() + shown->jobs.size() <= most_drawn) draw(shown, static_cast<Mode>(chance % 4));
    return !shown->nodes.empty() || !shown->jobs.empty() || !shown->qos.empty() || !shown->grants.empty();
}

/// Files are divided by form feeds.
bool saved(std::string_view bytes) {
    std::vector<FileInMemory> files;
    std::vector<std::string> paths;
    for (const auto content : split(bytes.substr(0, 1 << 16), '\f')) {
        if (files.size() < 4) paths.push_back(files.emplace_back(content).path());
    }
    auto parsed = slurm::read_saved_files(paths);
    return parsed && use(std::move(*parsed), bytes.size());
}

/// A bar stands for the separator, which the reader draws by chance.
bool queue(std::string_view text) {
    slurm::Collector collector;
    slurm::QueueReader reader(collector.sink());
    const auto format = reader.format();
    const auto answer = join(split(text, '|'), format.substr(format.rfind(':') + 1));
    return reader.feed(answer.substr(0, answer.size() / 2)) &&
           reader.feed(answer.substr(answer.size() / 2)) && reader.finish() &&
           use(std::move(collector.cluster()), text.size());
}

bool steps(std::string_view text) {
    const auto allocations = slurm::parse_allocations(text);
    const auto layout = slurm::parse_layout(text);
    for (const auto& [rank, host] : layout) require(rank >= 0 && is_host_name(host), "a task is on a host");
    return slurm::find_step_of_srun(text, "login", {41}) || !allocations.empty() || !layout.empty();
}

bool bulletin(std::string_view bytes) {
    const auto decoded = slurm::decode_bulletin(bytes, "site");
    return decoded && decoded->cluster && use(*decoded->cluster, bytes.size());
}

bool request(std::string_view text) {
    return Request::parse(text).has_value();
}

constexpr std::string_view scontrol_text = R"(NodeName=n1 Arch=x86_64 CPUAlloc=2 CPUEfctv=62 CPUTot=64
   AvailableFeatures=ib Gres=gpu:a100:4(S:0-1),shard:8 GresUsed=gpu:a100:1(IDX:0),shard:2(0/2,2/2,0/2,0/2)
   Version=23.11.1 RealMemory=262144 AllocMem=4096 MemSpecLimit=1024 State=MIXED+DRAIN Partitions=main
   CfgTRES=cpu=64,mem=256G,gres/gpu=4 AllocTRES=cpu=2,mem=4G,gres/gpu=1
   Reason=fan [root@2023-11-01T00:00:00]

JobId=7 ArrayJobId=7 ArrayTaskId=3 JobName=train
   UserId=ann(4321) GroupId=staff(4321) Priority=100 Account=lab QOS=normal JobState=RUNNING Reason=None
   RunTime=00:10:00 TimeLimit=1-01:00:00 SubmitTime=2023-11-14T22:00:00 StartTime=1700000000
   Partition=main NodeList=n[1-2] NumNodes=2 NumCPUs=2 TRES=cpu=2,mem=4G,node=2,gres/gpu=2
     Nodes=n[1-2] CPU_IDs=0-1 Mem=4096 GRES=gpu:a100:1(IDX:0)

JobId=8 ArrayJobId=8 ArrayTaskId=1-9:2%4 JobName=next
   UserId=bob(7) JobState=PENDING Reason=QOSMaxGRESPerUser Dependency=afterok:7 NumNodes=1-2 NumTasks=4
   MinMemoryCPU=2G TresPerTask=gres/gpu:1 TresPerNode=gres:gpu:2 TresPerSocket=gres/gpu:1 TimeLimit=90

ReservationName=fix StartTime=1700000700 EndTime=1700009000 Nodes=n1 Flags=MAINT TRES=cpu=64 Users=root

PartitionName=main QoS=normal MaxTime=2-00:00:00 State=UP
)";

constexpr std::string_view tables =
    "NODELIST|STATE|PARTITION|CPUS(A/I/O/T)|MEMORY|GRES|REASON\nn1|mix|main*|2/62/0/64|1000|gpu:4|none\n\f"
    "JOBID|ST|USER|NAME|QOS|NODELIST|NODES|CPUS|MIN_MEMORY|TRES_PER_NODE|TIME|TIME_LIMIT\n"
    "7_3|R|ann|train|normal|n1|1|2|4G|gres/gpu:2|10:00|1:00:00\n\f"
    "Name|MaxTRESPU|MaxJobsPU|GrpTRES|MaxWall\nnormal|cpu=8,gres/gpu=4|2|mem=1T|1-00:00:00\n\f"
    "User|QOS\nann|normal,high\n";

constexpr std::string_view json =
    R"j({"nodes": [{"name": "n1", "state": ["MIXED", "DRAIN"], "cpus": 64, "effective_cpus": 62, "alloc_cpus": 2, )j"
    R"j("real_memory": 262144, "alloc_memory": 4096, "gres": "gpu:a100:4", "gres_used": "gpu:a100:1(IDX:0)", )j"
    R"j("partitions": ["main"], "features": ["ib"]}], "last_update": {"set": true, "number": 1700000600}})j"
    "\f"
    R"j({"meta": {"slurm": {"release": "24.05.1", "cluster": "c"}}, "errors": [], "jobs": [{"job_id": 7, "name": "a", )j"
    R"j("user_name": "ann", "job_state": ["RUNNING"], "array_job_id": {"set": true, "number": 7}, "array_task_id": 3, )j"
    R"j("nodes": "n1", "node_count": 1, "cpus": 2, "start_time": 1700000000, "suspend_time": 1700000100, )j"
    R"j("pre_sus_time": 50, "time_limit": {"set": true, "infinite": false, "number": 60}, "memory_per_cpu": 512, )j"
    R"j("tres_alloc_str": "cpu=2,mem=4G,node=1", "gres_detail": ["gpu:a100:1(IDX:0)"], "job_resources": {"nodes": )j"
    R"j({"list": "n1", "allocation": [{"name": "n1", "cpus": {"count": 2}, "memory": {"allocated": 4096}}]}}}, )j"
    R"j({"job_id": 8, "job_state": "RUNNING", "nodes": "n1", "job_resources": {"allocated_nodes": )j"
    R"j([{"nodename": "n1", "cpus_used": 2, "memory_allocated": 64}]}}]})j";

Seeds queues() {
    return {
        "7|7|3|N/A|N/A|ann|4321|4321|lab|normal|main|RUNNING|None|n[1-2]|(null)|2|4|2|*|cpu=4,mem=4G,gres/"
        "gpu=2|"
        "N/A|gres/gpu:1|N/A|N/A|100|1699999000|1700000000|10:00|1:00:00|(null)|(null)|train|\n"};
}

Seeds step_answers() {
    return {"7|7_3|4321|ann|RUNNING|n[1-2]|None|a|b\n", "StepId=7.0 UserId=4321 SrunHost:Pid=login:41\n",
            "Job step layout:\n\tNode 0 (n1), 2 task(s): 0 2\n"};
}

Seeds bulletins() {
    const FileInMemory file(scontrol_text);
    const auto parsed =
        std::make_shared<const Cluster>(slurm::read_saved_files(std::vector{file.path()}).value());
    return {slurm::encode_bulletin({.cluster = parsed}, "site").value()};
}

const Target target{
    "slurm",
    {{"saved", saved,
      [] {
          return Seeds{std::string(scontrol_text), std::string(tables), std::string(json),
                       as_utf16("NodeName=n1 CPUTot=4 State=IDLE\r\n")};
      }},
     {"queue", queue, queues},
     {"steps", steps, step_answers},
     {"bulletin", bulletin, bulletins},
     {"request", request, [] { return Seeds{"nodes=2,gpu=8,type=a100,mem=200G,cpu=4,time=2-12"}; }}}};

}  // namespace
}  // namespace ranktop::fuzz
