#pragma once

#include <list>
#include <memory>
#include <unordered_map>

#include "base/child_process.hpp"
#include "slurm/collector.hpp"

namespace ranktop::slurm {

/// One round of questions to Slurm, asked side by side on the event loop. Destroying it ends them.
class Poll {
public:
    struct Options {
        Duration timeout{};
        std::string cluster;  ///< Its name, if known.
        std::string user;     ///< Whose QOS to ask for. Empty for everyone's.
        /// What it holds of accounting is used until it is this old, since those questions load a database.
        std::shared_ptr<const cluster::Cluster> previous;
        cluster::Time accounting_lifetime = 0;
        std::function<void(const std::string&)> log;
    };

    /// `on_done` is called from the loop, once, and may destroy the poll. A Slurm that is not installed gives
    /// an error with the code ENOENT.
    Poll(EventLoop& loop, Options options, std::function<void(Result<cluster::Cluster>)> on_done);
    Poll(const Poll&) = delete;
    Poll& operator=(const Poll&) = delete;

private:
    enum class Topic { jobs, nodes, reservations, partitions, accounting, shares };

    struct Question {
        Topic topic;
        std::string label;
        std::unique_ptr<RecordReader> reader;
        std::unique_ptr<ChildProcess> child;
        std::string complaints;
        bool answered = false;  ///< With any output at all.
        std::optional<Result<>> outcome;
    };

    void ask(Topic topic, std::vector<std::string> words, std::unique_ptr<RecordReader> reader);
    void ask_accounting();
    void ask_shares();
    void settle(Question& question, Result<> outcome);
    void on_exit(Question& question, int status);
    void advance();
    void give_up();
    Result<> take_shares(Record record);
    Result<cluster::Cluster> assemble();
    [[nodiscard]] const Error* failure_of(Topic topic) const;
    [[nodiscard]] bool settled(std::initializer_list<Topic> topics) const;

    EventLoop& loop_;
    Options options_;
    std::function<void(Result<cluster::Cluster>)> on_done_;
    Deadline began_ = Clock::now();
    Collector collector_;
    std::unordered_map<std::uint32_t, std::size_t> lacking_shares_;  ///< Places of jobs, by raw id.
    bool shares_asked_ = false;
    std::list<Question> questions_;
    EventLoop::Watch deadline_, grace_, step_;
};

}  // namespace ranktop::slurm
