#pragma once

#include <functional>
#include <span>
#include <vector>

#include "node/target/page_cache.hpp"
#include "node/target/witness.hpp"

namespace ranktop::python {

/// The words that a reading rests on. It is true if they hold steady.
using Evidence = std::vector<target::Witness>;

/// Makes reading `index` and gives its evidence, or nothing if what it found was unsound.
using Reading = std::function<std::optional<Evidence>(target::PageCache& memory, std::size_t index)>;

/// Makes `count` readings of memory that other threads may be changing, and repeats those whose evidence does
/// not hold steady, within a bound. Returns the indexes of those that never held.
std::vector<std::size_t> read_steadily(target::PageCache& memory, std::size_t count, const Reading& read);

}  // namespace ranktop::python
