#include "node/target/seat.hpp"

#include <utility>

namespace ranktop::target {

bool Seat::take(int cpu) {
    if (this->cpu() == cpu) return true;
    if (!cpu_ && ::sched_getaffinity(0, sizeof home_, home_.data()) != 0) return false;
    CpuSet only{};
    CPU_SET_S(cpu, sizeof only, only.data());
    if (::sched_setaffinity(0, sizeof only, only.data()) != 0) return false;
    cpu_ = cpu;
    return true;
}

void Seat::leave() {
    if (std::exchange(cpu_, std::nullopt)) ::sched_setaffinity(0, sizeof home_, home_.data());
}

std::optional<int> Seat::cpu() const {
    return cpu_ && ::sched_getcpu() == *cpu_ ? cpu_ : std::nullopt;
}

}  // namespace ranktop::target
