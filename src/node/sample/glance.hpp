#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "model/stack.hpp"
#include "node/target/seat.hpp"

// A glance reads a thread as it is at this moment, or not at all. A profile needs that: waiting for a thread
// to sleep or to calm down would favour the stacks in which it does.
namespace ranktop::sample {

struct GlanceOptions {
    target::Seat& seat;  ///< Left on the CPU of the last thread that had to be preempted.
    bool may_stop = true;
    bool idle_native = true;  ///< Whether to read sleeping threads that run no Python, besides the main one.
    bool only_python = false;
};

struct Glance {
    int tid = 0;
    std::string_view name;
    bool main = false;
    bool running = false;  ///< Or waiting for a CPU.
    bool gil = false;      ///< In a free-threaded build, whether it is attached to an interpreter.
    std::optional<std::uint64_t> cpu_nanoseconds;
    bool withheld = false;      ///< It has a stack, and nothing proved what that was.
    bool lacks_native = false;  ///< If it runs no Python either, the stack is then empty.
    Stack stack;
};

using GlanceVisitor = std::function<void(const Glance&)>;

}  // namespace ranktop::sample
