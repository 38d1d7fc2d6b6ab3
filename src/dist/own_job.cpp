#include "dist/own_job.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "dist/mpi/loading.hpp"

namespace ranktop::dist {
namespace {

/// Without making a copy, since programs ask for their rank in loops.
bool is_current(const Environment& variables) {
    char** entry = environ;
    for (const auto& known : variables.entries()) {
        if (*entry == nullptr || known != *entry) return false;
        ++entry;
    }
    return *entry == nullptr;
}

/// MPI_Finalize waits for all ranks. A rank that fails must leave without it, so that the launcher ends the
/// others; and a forked child is no rank.
void finalise_at_exit(Mpi& mpi) {
    static const int owner = ::getpid();
    ::on_exit(
        [](int status, void* library) {
            auto& started = *static_cast<Mpi*>(library);
            if (status == 0 && ::getpid() == owner && !started.is_finalised()) leave_world(started);
        },
        &mpi);
}

Result<Attendance> gather_roster(Mpi& mpi, const Position& position, int size) {
    struct Card {
        std::array<char, 68> host;
        int port;
    };
    Card own{.port = *position.rank == 0 ? free_port(position) : 0};
    own_host_name().copy(own.host.data(), own.host.size() - 1);
    std::vector<Card> cards(size);
    RANKTOP_TRY(check_mpi(mpi, mpi.all_gather(&own, sizeof own, cards.data()), "MPI_Allgather"));
    Attendance roster{.port = cards.front().port};
    for (const auto& card : cards) roster.host_of_rank.emplace_back(card.host.data());
    return roster;
}

}  // namespace

OwnJob& OwnJob::instance() {
    // Never destroyed: destructors and exit handlers of the program may still call us.
    static auto& job = *new OwnJob;
    return job;
}

Result<Position> OwnJob::position() {
    const std::scoped_lock lock(facts_mutex_);
    if (!position_ || !is_current(variables_)) {
        variables_ = Environment::of_this_process();
        position_ = read_position(variables_, read_ancestry());
    }
    return *position_;
}

Result<Place> OwnJob::place() {
    RANKTOP_LET(own, position());
    RANKTOP_LET(place, read_place(Environment::of_this_process(), std::move(own), own_host_name()));
    const std::scoped_lock lock(facts_mutex_);
    const auto& known = roster_ ? roster_ : met_;
    const auto size = known ? std::ssize(known->host_of_rank) : 0;
    if (*place.rank < size && place.size.value.value_or(size) == size)
        place.learn(known->host_of_rank, roster_ ? "MPI" : "the other ranks");
    return std::move(place);
}

std::optional<Attendance> OwnJob::roster() {
    const std::scoped_lock lock(facts_mutex_);
    return roster_;
}

Result<bool> OwnJob::learn_hosts(Duration patience) {
    RANKTOP_LET(known, place());
    // Waiting is a poor way to confirm what all signs point to.
    if (!known.needs_meeting() || !known.launcher_in_sight || known.fills_its_hosts()) return true;
    // torchrun and its kin count the nodes themselves, and their hosts often share no folder.
    if (known.launcher->carries == launch::Carries::no_mpi) return true;
    if (const std::scoped_lock lock(facts_mutex_); std::exchange(has_tried_to_meet_, true)) return false;
    auto attendance =
        meet(Environment::of_this_process(), known, known.host, "hosts", Clock::now() + patience);
    if (!attendance || !attendance->absent().empty()) return false;
    const std::scoped_lock lock(facts_mutex_);
    met_ = std::move(*attendance);
    return true;
}

Result<Mpi*> OwnJob::loaded_mpi() {
    const std::scoped_lock lock(mpi_mutex_);
    if (!mpi_) {
        RANKTOP_LET(own, position());
        RANKTOP_LET(mpi, load_mpi(Environment::of_this_process(), own));
        mpi_ = std::move(mpi);
    }
    return mpi_.get();
}

Result<Mpi*> OwnJob::started_mpi() {
    const std::scoped_lock lock(mpi_mutex_);
    if (!start_) {
        RANKTOP_LET(own, position());
        const auto can_start = check_launcher_starts_mpi(Environment::of_this_process(), own);
        // A program that has started MPI by itself knows better.
        if (!can_start && !is_mpi_loaded()) return std::unexpected(can_start.error());
        RANKTOP_LET(mpi, loaded_mpi());
        if (!can_start && !mpi->is_initialised()) return std::unexpected(can_start.error());
        start_ = start_mpi(*mpi);
    }
    RANKTOP_TRY(*start_);
    return mpi_.get();
}

Result<> OwnJob::start_mpi(Mpi& mpi) {
    RANKTOP_LET(own, position());
    const bool is_ours = !mpi.is_initialised();
    const auto world = join_world(mpi, own);
    if (is_ours && mpi.is_initialised()) finalise_at_exit(mpi);
    RANKTOP_TRY(world);
    RANKTOP_TRY(check_mpi(mpi, mpi.isolate(), "MPI_Comm_dup"));
    RANKTOP_TRY(check_mpi(mpi, mpi.return_errors(), "MPI_Comm_set_errhandler"));
    RANKTOP_LET(roster, gather_roster(mpi, own, world->size));
    const std::scoped_lock lock(facts_mutex_);
    roster_ = std::move(roster);
    return {};
}

}  // namespace ranktop::dist
