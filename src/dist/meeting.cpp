// The files of a meeting, in a folder named after the job:
//
//     call               the number of rank 0's present round, so that what an earlier one left misleads
//     nobody ROUND/RANK=HOST    each rank's card, until it leaves ROUND.answer       the port and every
//     rank's host, once all cards are there
#include "dist/meeting.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <thread>

#include <fmt/core.h>

#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "model/host_list.hpp"

namespace ranktop::dist {
namespace {

using namespace std::chrono_literals;

// Below the ports that Linux gives to outgoing connections, and below PyTorch's default of 29500.
constexpr int first_port = 15000;
constexpr int port_count = 14000;

std::uint64_t fnv_hash(std::string_view text) {
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
    return hash;
}

bool is_free(int port) {
    const Fd socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port)};
    return ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 ||
           errno != EADDRINUSE;
}

class Meeting {
public:
    Meeting(std::string folder, const Position& position, const std::string& host, Deadline deadline)
        : folder_(std::move(folder)),
          position_(position),
          card_(fmt::format("{}={}", *position.rank, host)),
          deadline_(deadline),
          seen_{Hosts(*position.size)} {
        seen_.host_of_rank[*position.rank] = host;
    }
    Meeting(const Meeting&) = delete;
    Meeting& operator=(const Meeting&) = delete;
    ~Meeting() { leave(); }

    Result<Attendance> chair();
    Result<Attendance> attend();

private:
    Result<> open_round();
    bool join(const std::string& round);
    void leave();
    bool read_cards();
    bool read_answer();
    bool pause();

    std::string folder_;
    const Position& position_;
    std::string card_;
    Deadline deadline_;
    Attendance seen_;
    std::string round_;  ///< The folder that holds our card.
    Duration pause_ = 1ms;
};

Result<> Meeting::open_round() {
    const auto round = std::to_string(WallClock::now().time_since_epoch().count());
    // The last to leave an earlier meeting may remove the folder while it is empty.
    for (int attempt = 0;; ++attempt) {
        if (::mkdir(folder_.c_str(), S_IRWXU) != 0 && errno != EEXIST)
            return fail_errno("cannot make " + folder_);
        if (is_private(folder_, S_IFDIR) && ::mkdir((folder_ + '/' + round).c_str(), S_IRWXU) == 0) break;
        if (attempt == 3) return fail(folder_ + " is not a folder of yours alone");
    }
    if (!join(round)) return fail_errno("cannot write in " + folder_);
    RANKTOP_TRY(replace_file(folder_ + "/call", round));
    return {};
}

Result<Attendance> Meeting::chair() {
    RANKTOP_TRY(open_round());
    bool complete = read_cards();
    while (!complete && pause()) complete = read_cards();
    ::unlink((folder_ + "/call").c_str());
    if (complete) {
        seen_.port = free_port(position_);
        RANKTOP_TRY(replace_file(round_ + ".answer",
                                 fmt::format("{}\n{}", seen_.port, ranktop::join(seen_.host_of_rank, "\n"))));
    }
    return seen_;
}

Result<Attendance> Meeting::attend() {
    do {
        // NFS remembers that a file was missing until its folder is opened again.
        if (!Fd::open(folder_, O_RDONLY | O_DIRECTORY) || !is_private(folder_, S_IFDIR)) continue;
        // Rank 0 may have answered and called again, so the call is read first and followed last.
        const auto call = read_file(folder_ + "/call", 64).value_or("");
        if (read_answer()) return seen_;
        if (parse_number<std::uint64_t>(call) && !round_.ends_with('/' + call)) {
            leave();
            if (join(call)) read_cards();
        }
    } while (pause());
    read_cards();
    return seen_;
}

bool Meeting::join(const std::string& round) {
    if (!Fd::open(folder_ + '/' + round + '/' + card_, O_WRONLY | O_CREAT)) return false;
    round_ = folder_ + '/' + round;
    return true;
}

void Meeting::leave() {
    if (round_.empty()) return;
    ::unlink((round_ + '/' + card_).c_str());
    if (::rmdir(round_.c_str()) == 0) {
        ::unlink((round_ + ".answer").c_str());
        ::rmdir(folder_.c_str());
    }
    round_.clear();
}

/// Gives whether all ranks have been seen.
bool Meeting::read_cards() {
    for (const auto& card : list_folder(round_)) {
        const auto parts = split(card, '=');
        const auto rank = parse_number<std::size_t>(parts.front());
        if (rank && *rank < seen_.host_of_rank.size() && is_host_name(parts.back()))
            seen_.host_of_rank[*rank] = parts.back();
    }
    return std::ranges::none_of(seen_.host_of_rank, &std::string::empty);
}

bool Meeting::read_answer() {
    if (round_.empty()) return false;
    const auto answer = read_file(round_ + ".answer", 256 * (seen_.host_of_rank.size() + 1)).value_or("");
    const auto lines = split(answer, '\n');
    const auto port = parse_number<std::uint16_t>(lines.front());
    if (!port || lines.size() != seen_.host_of_rank.size() + 1) return false;
    seen_ = {Hosts(lines.begin() + 1, lines.end()), *port};
    return true;
}

/// Gives false once the deadline has passed.
bool Meeting::pause() {
    const auto left = deadline_ - Clock::now();
    if (left <= 0s) return false;
    std::this_thread::sleep_for(std::min(pause_, left));
    pause_ = std::min<Duration>(pause_ * 3 / 2, 200ms);
    return true;
}

}  // namespace

RankSet Attendance::absent() const {
    RankSet ranks;
    for (int rank = 0; rank < std::ssize(host_of_rank); ++rank) {
        if (host_of_rank[rank].empty()) ranks.insert(rank);
    }
    return ranks;
}

Result<Attendance> meet(const Environment& environment, const Position& position, const std::string& host,
                        std::string_view purpose, Deadline deadline) {
    constexpr const char* remedy = "set RANKTOP_SHARED_DIR to a folder that all hosts can write";
    const auto parent =
        environment.text(environment.has("RANKTOP_SHARED_DIR") ? "RANKTOP_SHARED_DIR" : "HOME");
    if (parent.empty()) return fail("the ranks have no folder to meet in, as HOME is not set", remedy);
    if (::access(parent.c_str(), W_OK | X_OK) != 0)
        return fail(fail_errno("the ranks cannot meet in " + parent).error().cause, remedy);

    const auto key = fnv_hash(fmt::format("{} {} {} {}", position.job, *position.size, purpose, ::geteuid()));
    Meeting meeting(fmt::format("{}/.ranktop-{:016x}", parent, key), position, host, deadline);
    auto attendance = *position.rank == 0 ? meeting.chair() : meeting.attend();
    if (!attendance) attendance.error().remedy = remedy;
    return attendance;
}

int port_of_job(const Position& position) {
    return first_port + static_cast<int>(fnv_hash(position.job) % port_count);
}

int free_port(const Position& position) {
    // Processes that are each a job of their own may start at the same moment.
    const int start = position.is_alone() ? ::getpid() : port_of_job(position) - first_port;
    for (int step = 0; step < port_count; ++step) {
        if (const int port = first_port + (start + step) % port_count; is_free(port)) return port;
    }
    return first_port;
}

}  // namespace ranktop::dist
