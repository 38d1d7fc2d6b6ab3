#include "slurm/lease.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <ctime>

#include <fmt/core.h>

#include "base/host_name.hpp"
#include "base/text.hpp"

namespace ranktop::slurm {
namespace {

constexpr int max_tickets = 64;
constexpr std::size_t max_ticket_bytes = 256;
/// Hosts' clocks are taken to agree this well. Within it, a ticket's age is judged by watching it.
constexpr std::time_t max_clock_skew = 60;

Result<Fd> open_ticket(const std::string& path) {
    return Fd::open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
}

bool is_gone_or_stopped(std::string_view pid) {
    const auto stat = read_file(fmt::format("/proc/{}/stat", pid), 4096);
    if (!stat) return true;
    const auto state = trim(std::string_view(*stat).substr(stat->rfind(')') + 1));
    return state.starts_with('T') || state.starts_with('Z');
}

}  // namespace

Lease::Lease(std::string path) : path_(std::move(path)), machine_(this_machine()) {}

std::string Lease::signature() const {
    return fmt::format("{} {}\n", ::getpid(), machine_);
}

bool Lease::is_abandoned(int number) {
    const auto file = open_ticket(ticket(number));
    if (!file) return file.error().code != ENOENT;
    struct stat status{};
    if (::fstat(file->get(), &status) != 0) return false;
    if (status.st_uid != ::geteuid() || status.st_mtime + max_clock_skew < std::time(nullptr)) return true;

    const auto text = read_all(file->get(), max_ticket_bytes).value_or("");
    const auto words = split_words(text);
    if (words.size() == 2 && words[1] == machine_ && is_gone_or_stopped(words[0])) return true;

    const auto touched = (status.st_mtim.tv_sec * 1'000'000'000) + status.st_mtim.tv_nsec;
    auto& sighting = sightings_[number];
    if (sighting.touched_ns != touched) sighting = {touched, Clock::now()};
    return Clock::now() - sighting.since > patience;
}

Result<bool> Lease::acquire() {
    for (int number = 0; number < max_tickets; ++number) {
        auto file = Fd::open(ticket(number), O_WRONLY | O_CREAT | O_EXCL);
        if (file) {
            file_ = std::move(*file);
            number_ = number;
            RANKTOP_TRY(write_all(file_.get(), signature()));
            return true;
        }
        if (file.error().code != EEXIST) return std::unexpected(file.error());
        if (!is_abandoned(number)) return false;
    }
    for (int number = 0; number < max_tickets; ++number) {
        if (::unlink(ticket(number).c_str()) != 0 && errno != ENOENT) return fail_errno(ticket(number));
    }
    return false;
}

void Lease::renew() const {
    if (file_) ::futimens(file_.get(), nullptr);
}

bool Lease::still_held() const {
    if (!file_) return false;
    const auto there = open_ticket(ticket(number_));
    return there && read_all(there->get(), max_ticket_bytes) == signature() &&
           ::access(ticket(number_ + 1).c_str(), F_OK) != 0;
}

void Lease::release() {
    const bool held = still_held();
    file_.close();
    for (int number = number_; held && number >= 0; --number) ::unlink(ticket(number).c_str());
}

}  // namespace ranktop::slurm
