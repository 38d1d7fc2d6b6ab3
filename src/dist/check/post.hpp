#pragma once

#include <array>
#include <cstring>
#include <deque>
#include <functional>
#include <type_traits>
#include <vector>

#include "base/clock.hpp"
#include "dist/mpi/library.hpp"

namespace ranktop::dist {

/// Messages between ranks that may never arrive. MPI cannot take a message back, so all that it was given
/// stays here, and one that fails is simply never done.
class Post {
public:
    static constexpr int max_bulk_bytes = 8 << 20;

    struct Letter {
        Mpi::Request request = 0;
        std::array<char, 80> bytes{};
        bool done = false;
        bool failed = false;

        template <typename Value>
        [[nodiscard]] Value read() const {
            Value value;
            std::memcpy(&value, bytes.data(), sizeof value);
            return value;
        }
    };

    /// How a rank waits. Those that are not being timed leave the CPUs to those that are.
    enum class Pace { eager, idle };

    explicit Post(Mpi& mpi) : mpi_(mpi) {}

    template <typename Value>
    Letter& send(const Value& value, int peer, int tag) {
        static_assert(std::is_trivially_copyable_v<Value> && sizeof value <= sizeof Letter::bytes);
        auto& letter = letters_.emplace_back();
        std::memcpy(letter.bytes.data(), &value, sizeof value);
        letter.failed = mpi_.start_send(letter.bytes.data(), sizeof value, peer, tag, letter.request) != 0;
        return letter;
    }
    Letter& receive(int peer, int tag);

    /// For bytes whose content does not matter.
    Letter& send_bulk(int bytes, int peer, int tag);
    Letter& receive_bulk(int bytes, int peer, int tag);

    bool is_done(Letter& letter);
    /// These give false at the deadline.
    bool wait(Letter& letter, Deadline deadline, Pace pace);
    static bool wait_until(const std::function<bool()>& done, Deadline deadline, Pace pace);
    bool wait_for_all(Deadline deadline);

private:
    char* bulk();

    Mpi& mpi_;
    std::deque<Letter> letters_;
    std::vector<char> bulk_;
};

}  // namespace ranktop::dist
