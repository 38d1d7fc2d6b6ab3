// Rank 0 directs, and the others do as it orders. Until the links have proved sound no collective is used,
// since one that hangs does not say on whom.
#include "dist/check/check.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "dist/check/arithmetic.hpp"
#include "dist/check/inquest.hpp"
#include "dist/check/measure.hpp"
#include "dist/mpi/loading.hpp"
#include "model/host_list.hpp"

namespace ranktop::dist {
namespace {

using namespace std::chrono_literals;
using Pace = Post::Pace;

enum Tag : int { roll_call_tag, order_tag, marks_tag, first_round_tag };
constexpr int max_retries = 3;
constexpr auto never = Deadline::max();

using HostName = std::array<char, 68>;

struct Order {
    enum class Kind { measure, calculate, finish, abandon };
    Kind kind = Kind::finish;
    PairTask task;
    int exit_code = 0;
};

constexpr std::array<std::string_view, 4> collective_names{"barrier", "broadcast", "all_reduce",
                                                           "all_gather"};
/// Whether each of those was right on a rank.
using Marks = std::array<bool, collective_names.size()>;

Marks calculate(Mpi& mpi) {
    return {true, broadcasts_are_right(mpi), reductions_are_right(mpi), gathering_is_right(mpi)};
}

/// Each round has two tags: one for the pairs, and the next for their results.
int result_tag(const PairTask& task) {
    return task.tag + 1;
}

class Director {
public:
    Director(Mpi& mpi, Post& post, Watchdog& watchdog, const CheckSettings& settings, Deadline deadline)
        : mpi_(mpi), post_(post), watchdog_(watchdog), settings_(settings), deadline_(deadline) {}

    Order run(const std::string& host) {
        call_the_roll(host);
        measure_links();
        auto faults = link_faults(links_, hosts_);
        for (auto& fault : faults) fault.ranks = ranks_on(fault.hosts);
        const bool is_whole = finished_.size() == links_.size();
        if (!is_whole && faults.empty())
            faults.push_back(
                {.kind = Fault::Kind::unfinished, .summary = "a link stalled while it was measured"});
        const auto collectives = is_whole ? verify_collectives(faults) : std::vector<CollectiveCheck>();

        const Order last{.kind = is_whole ? Order::Kind::finish : Order::Kind::abandon,
                         .exit_code = faults.empty() ? 0 : settings_.fault_exit_code};
        watchdog_.update([&](Progress& progress) {
            progress.report.links = links_;
            progress.report.collectives = collectives;
            progress.report.faults = faults;
            settings_.publish(progress.report);
            progress.exit_code = last.exit_code;
        });
        order_all(last);
        return last;
    }

private:
    struct Side {
        Post::Letter* letter = nullptr;
        std::optional<PairResult> result;
    };

    void enter(const char* stage) {
        watchdog_.update([&](Progress& progress) {
            progress.stage = stage;
            progress.report.hosts = hosts_;
            progress.report.links = links_;
        });
    }

    void order_all(const Order& order) {
        for (int rank = 1; rank < size_; ++rank) post_.send(order, rank, order_tag);
    }

    std::vector<Post::Letter*> receive_from_all(int tag) {
        std::vector<Post::Letter*> letters(size_);
        for (int rank = 1; rank < size_; ++rank) letters[rank] = &post_.receive(rank, tag);
        return letters;
    }

    void call_the_roll(const std::string& own_host) {
        enter("the roll call");
        host_of_rank_.resize(size_);
        host_of_rank_[0] = own_host;
        const auto letters = receive_from_all(roll_call_tag);
        const auto all_answered = [&] {
            for (int rank = 1; rank < size_; ++rank) {
                if (!host_of_rank_[rank].empty() || !post_.is_done(*letters[rank])) continue;
                const auto name = letters[rank]->read<HostName>();
                host_of_rank_[rank].assign(name.begin(), std::ranges::find(name, '\0'));
            }
            watchdog_.update([&](Progress& progress) { progress.answered = host_of_rank_; });
            return std::ranges::none_of(host_of_rank_, &std::string::empty);
        };
        Post::wait_until(all_answered, never, Pace::idle);
        std::set<std::string_view> seen;
        for (int rank = 0; rank < size_; ++rank) {
            if (!seen.insert(host_of_rank_[rank]).second) continue;
            hosts_.push_back(host_of_rank_[rank]);
            first_ranks_.push_back(rank);
        }
    }

    void measure_links() {
        auto rounds = plan_rounds(static_cast<int>(hosts_.size()));
        // A moment's other work on a host is no fault, so what looks bad is tried again while there is time.
        for (int retry = 0; retry <= max_retries; ++retry) {
            for (const auto& round : rounds) {
                if (retry > 0 && deadline_ - Clock::now() < settings_.timeout / 2) break;
                enter("measuring the links");
                measure(round);
            }
            judge_links(links_, settings_.limits);
            if (retry > 0 && finished_.size() < links_.size()) break;
            rounds = plan_retries(links_);
        }
        std::ranges::sort(links_, {},
                          [](const HostLink& link) { return std::pair(link.first, link.second); });
    }

    void measure(const Round& round) {
        const auto patience = std::clamp<Duration>(settings_.timeout / 8, 500ms, 10s);
        const int tag = std::exchange(next_tag_, next_tag_ + 2);
        std::vector<std::array<Side, 2>> pairs(round.size());
        std::optional<std::pair<PairTask, Side*>> own;
        for (std::size_t i = 0; i < round.size(); ++i) {
            const std::array ranks{first_ranks_[round[i].first], first_ranks_[round[i].second]};
            for (const int side : {0, 1}) {
                const PairTask task{ranks[1 - side], tag, side == 0, patience};
                if (ranks[side] == 0) {
                    own.emplace(task, &pairs[i][side]);
                    continue;
                }
                post_.send(Order{Order::Kind::measure, task}, ranks[side], order_tag);
                pairs[i][side].letter = &post_.receive(ranks[side], result_tag(task));
            }
        }
        if (own) own->second->result = measure_pair(post_, own->first);
        Post::wait_until(
            [&] { return std::ranges::all_of(pairs, [&](auto& pair) { return is_settled(pair); }); },
            Clock::now() + 2 * patience + 1s, Pace::idle);
        for (std::size_t i = 0; i < round.size(); ++i)
            record(round[i], pairs[i][0].result.value_or(PairResult{}));
    }

    /// A rank whose peer has not heard it will hardly be heard here.
    bool is_settled(std::array<Side, 2>& pair) {
        for (auto& side : pair) {
            if (!side.result && post_.is_done(*side.letter)) side.result = side.letter->read<PairResult>();
        }
        return (pair[0].result && pair[1].result) ||
               std::ranges::any_of(pair, [](const Side& side) { return side.result && !side.result->heard; });
    }

    /// The best of a link's tries counts.
    void record(std::pair<int, int> hosts, const PairResult& result) {
        const auto [entry, is_new] = index_of_link_.try_emplace(hosts, links_.size());
        auto& link = is_new ? links_.emplace_back(hosts.first, hosts.second) : links_[entry->second];
        if (result.finished) finished_.insert(hosts);
        if (!result.heard) return;
        link.latency = std::min(link.latency.value_or(result.latency), result.latency);
        link.bandwidth = std::max(link.bandwidth.value_or(0), result.bandwidth);
    }

    /// Each rank sends its marks on leaving a barrier that we enter late. Any that come sooner show it to be
    /// none.
    std::vector<CollectiveCheck> verify_collectives(std::vector<Fault>& faults) {
        enter("the collectives");
        order_all({Order::Kind::calculate});
        std::vector<Marks> marks(size_, calculate(mpi_));
        const auto letters = receive_from_all(marks_tag);
        const auto others = std::span(letters).subspan(1);
        const auto is_done = [&](Post::Letter* letter) { return post_.is_done(*letter); };
        Post::wait_until([&] { return std::ranges::any_of(others, is_done); }, Clock::now() + 50ms,
                         Pace::idle);
        for (int rank = 1; rank < size_; ++rank) marks[rank][0] = !is_done(letters[rank]);
        marks[0][0] = mpi_.barrier() == 0;

        std::vector<CollectiveCheck> checks(collective_names.begin(), collective_names.end());
        for (int rank = 0; rank < size_; ++rank) {
            if (rank > 0) post_.wait(*letters[rank], never, Pace::idle);
            auto own = rank == 0 ? marks[0] : letters[rank]->read<Marks>();
            own[0] = own[0] && marks[rank][0];
            for (std::size_t i = 0; i < own.size(); ++i) {
                if (!own[i]) checks[i].wrong.insert(rank);
            }
        }
        for (const auto& [name, wrong] : checks) {
            if (wrong.empty()) continue;
            auto hosts = hosts_of(wrong);
            auto summary =
                fmt::format("{} went wrong on {} {} ({})", name, wrong.size() > 1 ? "ranks" : "rank",
                            wrong.to_string(), compress_hosts(hosts));
            faults.push_back({Fault::Kind::wrong, std::move(hosts), wrong, std::move(summary)});
        }
        return checks;
    }

    [[nodiscard]] RankSet ranks_on(const Hosts& hosts) const {
        RankSet ranks;
        for (int rank = 0; rank < size_; ++rank) {
            if (std::ranges::count(hosts, host_of_rank_[rank]) > 0) ranks.insert(rank);
        }
        return ranks;
    }

    [[nodiscard]] Hosts hosts_of(const RankSet& ranks) const {
        std::set<std::string> hosts;
        for (int rank = 0; rank < size_; ++rank) {
            if (ranks.contains(rank)) hosts.insert(host_of_rank_[rank]);
        }
        return {hosts.begin(), hosts.end()};
    }

    Mpi& mpi_;
    Post& post_;
    Watchdog& watchdog_;
    const CheckSettings& settings_;
    Deadline deadline_;
    int size_ = mpi_.world().size;
    Hosts host_of_rank_;
    Hosts hosts_;
    std::vector<int> first_ranks_;  ///< Of each host. They do the measuring.
    std::vector<HostLink> links_;
    std::map<std::pair<int, int>, std::size_t> index_of_link_;
    std::set<std::pair<int, int>> finished_;  ///< The links that have carried a whole test.
    int next_tag_ = first_round_tag;
};

Order obey(Mpi& mpi, Post& post, Watchdog& watchdog, const std::string& host) {
    watchdog.update([](Progress& progress) { progress.stage = "the check"; });
    HostName name{};
    host.copy(name.data(), name.size() - 1);
    post.send(name, 0, roll_call_tag);
    while (true) {
        auto& letter = post.receive(0, order_tag);
        post.wait(letter, never, Pace::idle);
        const auto order = letter.read<Order>();
        if (order.kind == Order::Kind::measure) {
            post.send(measure_pair(post, order.task), 0, result_tag(order.task));
        } else if (order.kind == Order::Kind::calculate) {
            auto marks = calculate(mpi);
            marks[0] = mpi.barrier() == 0;
            post.send(marks, 0, marks_tag);
        } else {
            watchdog.update([&](Progress& progress) { progress.exit_code = order.exit_code; });
            return order;
        }
    }
}

}  // namespace

Result<int> check_job(const Environment& environment, const Place& place, const CheckSettings& settings) {
    RANKTOP_TRY(check_launcher_starts_mpi(environment, place));
    RANKTOP_LET(mpi, load_mpi(environment, place));
    const auto deadline = Clock::now() + settings.timeout;
    const auto watchdog = Watchdog::start(environment, place, settings, deadline);
    watchdog->update(
        [&](Progress& progress) { progress.report = {place.size.value, mpi->version(), mpi->path()}; });

    // Where there is no route, MPI libraries end the job before anything could be reported.
    if (const auto hosts = find_cut_off_hosts(environment, place); !hosts.empty()) {
        settings.complain({fmt::format("{} cannot reach {} by TCP", place.host, compress_hosts(hosts)),
                           "if MPI fails, look at the network between them"});
    }
    RANKTOP_LET(world, join_world(*mpi, place));
    RANKTOP_TRY(check_mpi(*mpi, mpi->return_errors(), "MPI_Comm_set_errhandler"));
    watchdog->update([&](Progress& progress) { progress.report.world_size = world.size; });
    Post post(*mpi);
    const auto last = world.rank == 0 ? Director(*mpi, post, *watchdog, settings, deadline).run(place.host)
                                      : obey(*mpi, post, *watchdog, place.host);
    // What is not out by then belongs to a try that was given up.
    post.wait_for_all(Clock::now() + 300ms);
    if (last.kind == Order::Kind::abandon)
        ::_exit(last.exit_code);  // MPI_Finalize would wait for the silent.
    leave_world(*mpi);
    return last.exit_code;
}

}  // namespace ranktop::dist
