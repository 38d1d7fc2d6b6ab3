#include "slurm/poll.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "model/cluster_units.hpp"
#include "model/host_list.hpp"
#include "slurm/queries.hpp"
#include "slurm/queue_reader.hpp"
#include "slurm/text_reader.hpp"

namespace ranktop::slurm {
namespace {

using namespace cluster;

constexpr const char* controller_remedy = "check the controller with 'scontrol ping'";
/// Up to so many new jobs are asked about singly, which spares the controller a second copy of the queue.
constexpr std::size_t most_asked_singly = 4;
/// How long the database may keep a finished answer of the controller waiting.
constexpr std::chrono::seconds accounting_grace{2};

std::vector<std::string> hosts_of(std::string_view list) {
    return expand_hosts(list).value_or(std::vector<std::string>());
}

/// scontrol's text can be mimicked from within a job's comment, which squeue's cannot.
bool covers_exactly(const std::vector<Share>& shares, const Job& job) {
    if (shares.size() == 1 && shares.front().nodes == job.nodes) return true;
    std::string lists;
    for (const auto& share : shares) lists.append(lists.empty() ? "" : ",").append(share.nodes);
    if (count_hosts(lists) != count_hosts(job.nodes)) return false;
    auto shared = hosts_of(lists);
    auto held = hosts_of(job.nodes);
    std::ranges::sort(shared);
    std::ranges::sort(held);
    return shared == held;
}

/// A job's shares last as long as its start and its nodes do.
void carry_shares(const Cluster& previous, Cluster& present) {
    std::unordered_map<std::uint32_t, const Job*> known;
    for (const auto& job : previous.jobs) {
        if (!job.shares.empty()) known.emplace(job.raw_id, &job);
    }
    for (auto& job : present.jobs) {
        const auto found = known.find(job.raw_id);
        if (found != known.end() && found->second->start == job.start && found->second->nodes == job.nodes)
            set_shares(job, found->second->shares);
    }
}

}  // namespace

Poll::Poll(EventLoop& loop, Options options, std::function<void(Result<Cluster>)> on_done)
    : loop_(loop), options_(std::move(options)), on_done_(std::move(on_done)) {
    auto& present = collector_.cluster();
    present.name = options_.cluster;
    present.taken = wall_time();
    present.lists_jobs = true;
    deadline_ = loop_.at(began_ + options_.timeout, [this] { give_up(); });

    auto queue = std::make_unique<QueueReader>(collector_.sink());
    std::vector<std::string> words{"squeue", "--all", "--noheader", "--noconvert",
                                   "--Format=" + queue->format()};
    ask(Topic::jobs, std::move(words), std::move(queue));
    for (const auto& [topic, noun] : {std::pair{Topic::nodes, "node"},
                                      {Topic::reservations, "reservation"},
                                      {Topic::partitions, "partition"}}) {
        ask(topic, {"scontrol", "--all", "--details", "show", noun},
            std::make_unique<TextReader>(collector_.sink()));
    }
    ask_accounting();
}

void Poll::ask(Topic topic, std::vector<std::string> words, std::unique_ptr<RecordReader> reader) {
    auto plain_words = words;
    std::erase_if(plain_words,
                  [](const std::string& word) { return word.starts_with('-') || word.contains('='); });
    auto& question = questions_.emplace_back(Question{topic, join(plain_words, " "), std::move(reader)});
    auto request = command(std::move(words));
    request.environment.set("SLURM_TIME_FORMAT", "%s");
    request.environment.set("SLURM_BITSTR_LEN", "0");  // Or an array's list of tasks is cut at 64 bytes.

    const auto on_output = [this, &question](std::string_view bytes) {
        question.answered = true;
        if (question.outcome) return;
        if (auto fed = question.reader->feed(bytes); !fed)
            settle(question, fail(question.label + ": " + fed.error().cause, fed.error().remedy));
    };
    const auto on_errors = [&question](std::string_view bytes) {
        if (question.complaints.size() < 4096) question.complaints += bytes.substr(0, 4096);
    };
    auto child = ChildProcess::start(
        loop_, request, {on_output, on_errors, [this, &question](int status) { on_exit(question, status); }});
    if (child) {
        question.child = std::move(*child);
        question.child->close_input();
    } else if (child.error().code == ENOENT) {
        settle(question,
               std::unexpected(
                   Error{"Slurm's " + request.words.front() + " is not on PATH",
                         "run ranktop on a login node, load Slurm's module, or read saved output with --from",
                         ENOENT}));
    } else {
        settle(question, std::unexpected(child.error()));
    }
}

void Poll::ask_accounting() {
    auto& present = collector_.cluster();
    const auto* previous = options_.previous.get();
    if (previous != nullptr &&
        std::abs(present.taken - previous->accounting_taken) < options_.accounting_lifetime) {
        present.accounting_taken = previous->accounting_taken;
        present.qos = previous->qos;
        present.grants = previous->grants;
        return;
    }
    present.accounting_taken = present.taken;
    ask(Topic::accounting,
        {"sacctmgr", "--parsable2", "show", "qos",
         "format=Name,GrpTRES,GrpJobs,MaxTRES,MaxWall,MaxTRESPU,MaxJobsPU,MaxSubmitPU,MaxTRESPA,MaxJobsPA"},
        std::make_unique<TextReader>(collector_.sink()));
    std::vector<std::string> words{"sacctmgr", "--parsable2", "show", "associations", "format=User,QOS"};
    if (!options_.user.empty()) words.push_back("users=" + options_.user);
    if (!options_.cluster.empty()) words.push_back("clusters=" + options_.cluster);
    ask(Topic::accounting, std::move(words), std::make_unique<TextReader>(collector_.sink()));
}

// Only scontrol tells which GPUs a job has, so it is asked when a job is new on a node that has some.
void Poll::ask_shares() {
    auto& present = collector_.cluster();
    if (options_.previous) carry_shares(*options_.previous, present);
    std::unordered_set<std::string_view> gpu_nodes;
    for (const auto& node : present.nodes) {
        if (!node.gres.empty()) gpu_nodes.insert(node.name);
    }
    for (std::size_t place = 0; place < present.jobs.size() && !gpu_nodes.empty(); ++place) {
        const auto& job = present.jobs[place];
        if (!job.holds_nodes() || job.state == "COMPLETING" || !job.shares.empty()) continue;
        if (std::ranges::any_of(hosts_of(job.nodes),
                                [&](const auto& host) { return gpu_nodes.contains(host); }))
            lacking_shares_.emplace(job.raw_id, place);
    }
    const auto ask_about = [&](const std::string& id) {
        std::vector<std::string> words{"scontrol", "--all", "--details", "--oneliner", "show", "job"};
        if (!id.empty()) words.push_back(id);
        ask(Topic::shares, std::move(words),
            std::make_unique<TextReader>([this](Record record) { return take_shares(std::move(record)); }));
    };
    if (lacking_shares_.size() > most_asked_singly) return ask_about({});
    for (const auto& entry : lacking_shares_) ask_about(std::to_string(entry.first));
}

Result<> Poll::take_shares(Record record) {
    auto* detailed = std::get_if<Job>(&record);
    const auto lacking = detailed == nullptr ? lacking_shares_.end() : lacking_shares_.find(detailed->raw_id);
    if (lacking == lacking_shares_.end()) return {};
    auto& job = collector_.cluster().jobs[lacking->second];
    if (detailed->user_id == job.user_id && covers_exactly(detailed->shares, job))
        set_shares(job, std::move(detailed->shares));
    return {};
}

void Poll::on_exit(Question& question, int status) {
    if (question.outcome) return;
    if (status != 0 || (!question.answered && question.complaints.contains("error"))) {
        return settle(question,
                      fail(fmt::format("{} failed: {}", question.label, complaint(question.complaints)),
                           controller_remedy));
    }
    auto outcome = question.reader->finish();
    if (!outcome)
        outcome = fail(question.label + " gave an answer that cannot be understood", controller_remedy);
    settle(question, std::move(outcome));
}

void Poll::settle(Question& question, Result<> outcome) {
    options_.log(fmt::format("{}: {} after {:.3f} s", question.label,
                             outcome ? "answered" : outcome.error().cause,
                             to_seconds(Clock::now() - began_)));
    question.outcome = std::move(outcome);
    step_ = loop_.at(Clock::now(), [this] { advance(); });
}

bool Poll::settled(std::initializer_list<Topic> topics) const {
    return std::ranges::all_of(questions_, [&](const Question& question) {
        return question.outcome || std::ranges::count(topics, question.topic) == 0;
    });
}

const Error* Poll::failure_of(Topic topic) const {
    for (const auto& question : questions_) {
        if (question.topic == topic && question.outcome && !*question.outcome)
            return &question.outcome->error();
    }
    return nullptr;
}

void Poll::advance() {
    if (failure_of(Topic::jobs) == nullptr) {
        if (!settled({Topic::jobs, Topic::nodes})) return;
        if (!std::exchange(shares_asked_, true)) ask_shares();
        if (!settled({Topic::reservations, Topic::partitions, Topic::shares})) return;
        if (!settled({Topic::accounting})) {
            grace_ = loop_.at(Clock::now() + accounting_grace, [this] { give_up(); });
            return;
        }
    }
    const auto on_done = std::move(on_done_);
    on_done(assemble());
}

void Poll::give_up() {
    shares_asked_ = true;
    for (auto& question : questions_) {
        if (question.outcome) continue;
        settle(question, fail(fmt::format("Slurm did not answer {} within {:.3g} s", question.label,
                                          to_seconds(Clock::now() - began_)),
                              fmt::format("{}, or raise --timeout", controller_remedy)));
    }
}

Result<Cluster> Poll::assemble() {
    if (const auto* error = failure_of(Topic::jobs)) return std::unexpected(*error);
    auto present = std::move(collector_.cluster());
    if (const auto* error = failure_of(Topic::nodes)) {
        if (!error->cause.contains("permission denied")) return std::unexpected(*error);
        present.gaps.emplace_back("Slurm hides its nodes from this user");
    } else if (present.nodes.empty() && present.jobs.empty()) {
        return fail("Slurm lists neither nodes nor jobs", controller_remedy);
    }
    const Cluster none;
    const auto& previous = options_.previous ? *options_.previous : none;
    if (const auto* error = failure_of(Topic::reservations)) {
        present.reservations = previous.reservations;
        present.gaps.push_back("reservations may be missing: " + error->cause);
    }
    if (failure_of(Topic::partitions) != nullptr) present.partitions = previous.partitions;
    if (failure_of(Topic::accounting) != nullptr) {
        present.qos = previous.qos;
        present.grants = previous.grants;
    }
    // A single job that has ended meanwhile fails its question, which is no loss.
    if (const auto* error = failure_of(Topic::shares);
        error != nullptr && !error->cause.contains("Invalid job id"))
        present.gaps.push_back("which GPUs the newest jobs hold is estimated: " + error->cause);
    return present;
}

}  // namespace ranktop::slurm
