#pragma once

#include <string>

#include "base/error.hpp"

namespace ranktop::simulator {

inline constexpr int ranks_per_host = 8;
inline constexpr const char* job_number = "4242";

/// The job that is made up.
struct Plan {
    enum class Program { torch, mpi };
    enum class Course {
        moving,
        hung,      ///< One rank reads stdin, and the others wait in a collective.
        deadlock,  ///< Each rank waits for a message from the one before it.
    };

    int hosts = 0;
    Program program = Program::torch;
    Course course = Course::moving;
    int workers = 0;  ///< Children of each rank.
    std::string log;  ///< A file that gets a line for each request.

    /// From SIMULATE_HOSTS, SIMULATE_PROGRAM, SIMULATE_COURSE, SIMULATE_WORKERS and SIMULATE_LOG.
    static Result<Plan> from_environment();

    [[nodiscard]] int size() const { return hosts * ranks_per_host; }
    [[nodiscard]] int culprit() const { return size() * 5 / 8 + 3; }
};

std::string host_name(int host);

}  // namespace ranktop::simulator
