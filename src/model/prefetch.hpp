#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "model/snapshot.hpp"

// A large job's processes lie all over memory, and a pass would wait for each in turn.
namespace ranktop {

/// Starts loading the items into the processor's cache, or the first few kilobytes of them.
template <typename Item>
void prefetch(const Item* items, std::size_t count = 1) {
    constexpr std::size_t line = 64;
    constexpr std::size_t most_bytes = 8192;
    if (items == nullptr || count == 0) return;
    const auto* bytes = reinterpret_cast<const char*>(items);
    const auto size = std::min(count * sizeof(Item), most_bytes);
    for (std::size_t at = 0; at < size; at += line) __builtin_prefetch(bytes + at);
    __builtin_prefetch(bytes + size - 1);  // They need not begin where a line does.
    asm volatile("");  // Or GCC finds that the function does nothing, and drops its calls.
}

/// For a pass that is at `index` of `count` processes: those a little ahead, and the first thread of nearer
/// ones. `process_at` may give null.
void prefetch_processes(std::size_t index, std::size_t count, const auto& process_at) {
    constexpr std::size_t step = 12;
    if (index + 2 * step >= count) return;
    if (const Process* far = process_at(index + 2 * step)) {
        prefetch(&far->pid);
        prefetch(&far->threads);
    }
    if (const Process* near = process_at(index + step)) prefetch(near->threads.data());
}

/// For a pass that is at `rank`, one of `ranks`.
inline void prefetch_after(const Rank& rank, std::span<const Rank> ranks) {
    prefetch_processes(&rank - ranks.data(), ranks.size(),
                       [&](std::size_t at) { return ranks[at].process.get(); });
}

}  // namespace ranktop
