#include "node/comm/shared_segments.hpp"

#include "base/text.hpp"
#include "node/comm/backoff.hpp"
#include "node/comm/message_list.hpp"
#include "node/comm/touched_memory.hpp"

namespace ranktop::comm {
namespace {

constexpr std::size_t max_segments = 512;
constexpr std::size_t max_bytes = std::size_t{1} << 20;
constexpr std::size_t bytes_per_page = 4096;
constexpr std::size_t pages_per_segment = 64;
constexpr std::size_t pages_at_each_end = 8;

struct Kind {
    std::string_view prefix;  ///< Of its file's name.
    Address size;             ///< How much of its start is of interest.
};

// A queue of UCX starts with two counters that only rise. Others keep heads and tails among their cells.
constexpr Address counters = 256;
constexpr Address cells = Address{256} << 20;
constexpr auto kinds = std::to_array<Kind>(
    {{"ucx_shm_", counters}, {"SYSV", counters}, {"mpich_sh", cells}, {"Intel_MPI_", cells}});

struct Segment {
    Address start, end;
};

std::vector<Segment> parse_segments(std::string_view maps) {
    std::vector<Segment> segments;
    for (const auto line : split(maps, '\n')) {
        if (!line.contains(" rw-s ") || segments.size() == max_segments) continue;
        const auto* const kind = std::ranges::find_if(
            kinds, [&](const Kind& one) { return base_name(line).starts_with(one.prefix); });
        const auto range = split(line.substr(0, line.find(' ')), '-');
        const auto start = parse_number<Address>(range.front(), 16);
        const auto end = parse_number<Address>(range.back(), 16);
        if (kind != kinds.end() && start && end)
            segments.push_back({*start, std::min(*end, *start + kind->size)});
    }
    std::ranges::sort(segments, {},
                      [](const Segment& one) { return std::pair(one.end - one.start, one.start); });
    return segments;
}

/// Those at both ends, where heads and tails lie, and some from all over the rest.
std::vector<Address> choose(std::vector<Address> pages) {
    if (pages.size() <= pages_per_segment) return pages;
    std::vector<Address> chosen(pages.begin(), pages.begin() + pages_at_each_end);
    constexpr std::size_t spread = pages_per_segment - 2 * pages_at_each_end;
    const std::size_t middle = pages.size() - 2 * pages_at_each_end;
    for (std::size_t i = 0; i < spread; ++i) chosen.push_back(pages[pages_at_each_end + i * middle / spread]);
    chosen.insert(chosen.end(), pages.end() - pages_at_each_end, pages.end());
    return chosen;
}

class SharedSegments final : public Source {
public:
    explicit SharedSegments(const procfs::ProcessDir& process) : process_(&process), pages_(process) {}

    void read(Memory& memory, Comm& comm) override {
        follow_mappings();
        std::vector<std::pair<Address, std::size_t>> pieces;
        std::size_t total = 0;
        for (const auto& [start, end] : segments_) {
            if (total > max_bytes) break;
            for (const Address page : choose(pages_.touched(start, end))) {
                pieces.emplace_back(page, std::min<std::size_t>(bytes_per_page, end - page));
                total += pieces.back().second;
            }
        }
        if (pieces.empty()) return;

        std::string bytes(total, '\0');
        std::vector<target::Transfer> transfers;
        auto rest = std::as_writable_bytes(std::span(bytes));
        for (const auto& [address, size] : pieces) {
            transfers.push_back({address, rest.first(size)});
            rest = rest.subspan(size);
        }
        fill(memory, transfers);
        // Any reader of JSON keeps 48 bits exact.
        add_traffic(comm, std::hash<std::string>{}(bytes) >> 16);
        comm.traffic_is_shared = true;
    }

private:
    /// Segments are attached on first use.
    void follow_mappings() {
        if (!backoff_.is_due()) return;
        auto size = process_->read("statm").value_or("");
        size.resize(std::min(size.size(), size.find(' ')));
        if (size == mapped_size_) return;
        mapped_size_ = std::move(size);
        segments_ = parse_segments(process_->read("maps").value_or(""));
        backoff_.postpone();
    }

    const procfs::ProcessDir* process_;
    PageMap pages_;
    Backoff backoff_;
    std::string mapped_size_;
    std::vector<Segment> segments_;
};

}  // namespace

std::unique_ptr<Source> shared_segments_source(const procfs::ProcessDir& process) {
    return std::make_unique<SharedSegments>(process);
}

}  // namespace ranktop::comm
