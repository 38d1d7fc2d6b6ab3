#include "cli/job/slabs.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <utility>

namespace ranktop::cli {
namespace {

// A type's alignment divides its size, so objects that follow one another in a slab are aligned.
constexpr std::size_t size_step = 8;
constexpr std::size_t largest_object = 512;
constexpr std::size_t slab_size = std::size_t{64} << 10;
constexpr std::size_t region_size = std::size_t{16} << 30;  // Of addresses only.
constexpr std::size_t huge_page = std::size_t{2} << 20;

struct Freed {
    Freed* next;
};

struct SizeClass {
    Freed* freed = nullptr;
    char* unused = nullptr;  ///< In its newest slab.
    std::size_t unused_count = 0;
};

constinit std::atomic<char*> region = nullptr;
constinit thread_local bool owns_slabs = false;
constinit std::size_t slab_count = 0;
constinit char *heap_start = nullptr, *heap_end = nullptr;
constinit std::array<std::uint8_t, region_size / slab_size> steps_of_slab{};
constinit std::array<SizeClass, largest_object / size_step + 1> size_classes{};

/// Null once the region is full.
void* take(std::size_t size) {
    const auto steps = std::max<std::size_t>((size + size_step - 1) / size_step, 1);
    auto& [freed, unused, unused_count] = size_classes[steps];
    if (freed != nullptr) {
        __builtin_prefetch(freed->next);
        return std::exchange(freed, freed->next);
    }
    if (unused_count == 0) {
        if (slab_count == steps_of_slab.size()) return nullptr;
        steps_of_slab[slab_count] = static_cast<std::uint8_t>(steps);
        unused = region.load(std::memory_order_relaxed) + slab_count++ * slab_size;
        unused_count = slab_size / (steps * size_step);
    }
    --unused_count;
    return std::exchange(unused, unused + steps * size_step);
}

/// False if it is not from a slab. The rare one that another thread frees is not used again.
bool give_back(void* object) {
    const auto* start = region.load(std::memory_order_relaxed);
    const auto offset = reinterpret_cast<std::uintptr_t>(object) - reinterpret_cast<std::uintptr_t>(start);
    if (start == nullptr || offset >= region_size) return false;
    if (!owns_slabs) return true;
    auto& freed = size_classes[steps_of_slab[offset / slab_size]].freed;
    freed = new (object) Freed{freed};
    return true;
}

void ask_for_huge_pages(void* start, std::size_t size) {
    if (std::align(huge_page, huge_page, start, size) != nullptr)
        ::madvise(start, size - size % huge_page, MADV_HUGEPAGE);
}

/// For a block from malloc. A list with an entry for each rank is fresh memory at every look, and its faults
/// would cost more than filling it. The hosts' tables are spread over the heap, and would each miss the TLB.
void* in_huge_pages(void* block, std::size_t size) {
    if (!owns_slabs) return block;
    ask_for_huge_pages(block, size);
    auto* end = static_cast<char*>(::sbrk(0));
    if (std::exchange(heap_end, end) < end) ask_for_huge_pages(heap_start, end - heap_start);
    return block;
}

}  // namespace

void allocate_from_slabs() {
    // Under a limit on address space, the region would take what the rest needs.
    rlimit limit{};
    if (region != nullptr || ::getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY) return;
    void* start = ::mmap(nullptr, region_size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) return;
    ::madvise(start, region_size, MADV_HUGEPAGE);
    // Lists with an entry for each rank are given back at once, or those of all passes would add up.
    ::mallopt(M_MMAP_THRESHOLD, 1 << 20);  // NOLINT(concurrency-mt-unsafe)
    ::mallopt(M_TOP_PAD, 4 * huge_page);   // NOLINT(concurrency-mt-unsafe)
    heap_start = heap_end = static_cast<char*>(::sbrk(0));
    region = static_cast<char*>(start);
    owns_slabs = true;
}

}  // namespace ranktop::cli

// The other forms of new and delete call these, but for those that take an alignment.
// NOLINTBEGIN(*-no-malloc,*-owning-memory,readability-inconsistent-declaration-parameter-name)
void* operator new(std::size_t size) {
    using namespace ranktop::cli;
    if (void* object = owns_slabs && size <= largest_object ? take(size) : nullptr) return object;
    for (;; std::get_new_handler()()) {
        if (void* object = std::malloc(std::max<std::size_t>(size, 1))) return in_huge_pages(object, size);
        if (std::get_new_handler() == nullptr) throw std::bad_alloc();
    }
}

void operator delete(void* object) noexcept {
    if (!ranktop::cli::give_back(object)) std::free(object);
}

void operator delete(void* object, std::size_t /*size*/) noexcept {
    ::operator delete(object);
}
// NOLINTEND(*-no-malloc,*-owning-memory,readability-inconsistent-declaration-parameter-name)
