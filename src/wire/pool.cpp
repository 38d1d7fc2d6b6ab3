#include "wire/pool.hpp"

namespace ranktop::wire {

std::shared_ptr<Pools> Pools::join() {
    thread_local std::weak_ptr<Pools> shared;
    auto pools = shared.lock();
    if (!pools) shared = pools = std::make_shared<Pools>();

    const auto readers = static_cast<std::size_t>(pools.use_count());
    // A program has only so many lines and stacks, however many hosts run it.
    const auto lasting = std::min<std::size_t>(readers * 64, 32'768);
    pools->texts.grow_to(lasting);
    pools->frames.grow_to(lasting);
    pools->common_frames.make_room_for(2 * lasting);
    pools->stacks.grow_to(lasting);
    pools->steady_variables.grow_to(lasting);
    pools->variable_lists.grow_to(lasting);
    // Most of these are one rank's alone, and a small pool stays in the processor's cache.
    const auto passing = std::min<std::size_t>(lasting, 2048);
    pools->loose_variables.grow_to(passing);
    pools->waits.grow_to(passing);
    pools->comms.grow_to(passing);
    return pools;
}

}  // namespace ranktop::wire
