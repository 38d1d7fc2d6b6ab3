#pragma once

namespace ranktop::cli {

/// From now on this thread's small objects come from slabs, each for one size, and not from malloc. A large
/// job's looks make and free millions, and malloc scatters them so that every pass waits for memory. In slabs
/// those of one kind lie in the order of their ranks, without headers, and in huge pages. Slabs are never
/// given back.
void allocate_from_slabs();

}  // namespace ranktop::cli
