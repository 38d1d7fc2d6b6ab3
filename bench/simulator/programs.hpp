#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/process.hpp"
#include "simulator/plan.hpp"

// The stacks and variables of a PyTorch training and of an mpi4py solver.
namespace ranktop::simulator {

enum class Activity { computing, in_collective, receiving, reading_stdin };

/// One rank at one moment.
struct Whereabouts {
    Activity activity = Activity::computing;
    std::uint64_t chance = 0;  ///< Picks the lines and calls where there is a choice.
    int place = 0;             ///< On its host.
    std::uint64_t step = 0;
};

/// With native frames and variables, as read for a verdict. The main thread comes first, and none has a tid.
std::vector<Thread> threads_of(Plan::Program program, const Whereabouts& rank);

/// The same for a child that loads data.
std::vector<Thread> threads_of_worker(bool is_loading);

/// The text of a frame's line.
std::string source_of(const Frame& frame);

}  // namespace ranktop::simulator
