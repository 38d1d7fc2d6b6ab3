#include "node/gpu/xid.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/fd.hpp"
#include "base/text.hpp"

namespace ranktop::gpu {
namespace {

constexpr int max_log_records = 1'000'000;

struct Meaning {
    unsigned number;
    std::string_view words;
};

constexpr std::array meanings{
    Meaning{13, "an exception in a kernel, often the program's fault"},
    Meaning{31, "a bad memory access, often the program's fault"},
    Meaning{43, "it stopped a program's work, often the program's fault"},
    Meaning{45, "it cleaned up after a program or an earlier error"},
    Meaning{48, "a double-bit ECC error"},
    Meaning{63, "a bad row of memory is to be replaced"},
    Meaning{64, "a bad row of memory could not be replaced"},
    Meaning{74, "an NVLink error"},
    Meaning{79, "it fell off the bus"},
    Meaning{92, "many single-bit ECC errors"},
    Meaning{94, "an ECC error that was contained"},
    Meaning{95, "an ECC error that was not contained"},
    Meaning{119, "its firmware did not answer"},
    Meaning{120, "an error in its firmware"},
};

}  // namespace

std::optional<LoggedXid> parse_xid_record(std::string_view record) {
    // 4,1021,5512345678,-;NVRM: Xid (PCI:0000:3b:00): 79, pid=1234, ...
    constexpr std::string_view mark = ";NVRM: Xid (";
    const auto start = record.find(';');
    if (start == std::string_view::npos || !record.substr(start).starts_with(mark)) return std::nullopt;
    const auto head = split(record.substr(0, start), ',');
    auto rest = record.substr(start + mark.size());
    if (rest.starts_with("PCI:")) rest.remove_prefix(4);
    const auto close = rest.find("): ");
    if (head.size() < 3 || close == std::string_view::npos) return std::nullopt;
    const auto slot = rest.substr(0, std::min(close, rest.find_first_of(". ")));
    rest.remove_prefix(close + 3);
    const auto microseconds = parse_number<std::int64_t>(head[2]);
    const auto number = parse_number<unsigned>(rest.substr(0, rest.find_first_of(", \n")));
    if (!microseconds || *microseconds < 0 || *microseconds > INT64_MAX / 1000 || !number)
        return std::nullopt;
    return LoggedXid{std::chrono::microseconds(*microseconds), lower_case(slot), *number};
}

GpuFault xid_fault(unsigned number) {
    auto text = "reported Xid " + std::to_string(number);
    if (const auto* meaning = std::ranges::find(meanings, number, &Meaning::number);
        meaning != meanings.end())
        text.append(" (").append(meaning->words).append(")");
    return {GpuFault::Kind::xid, std::move(text)};
}

std::vector<LoggedXid> read_logged_xids() {
    const auto log = Fd::open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
    std::vector<LoggedXid> xids;
    std::array<char, 8192> record;
    for (int i = 0; log && i < max_log_records; ++i) {
        const ssize_t size = ::read(log->get(), record.data(), record.size());
        if (size < 0 && errno == EPIPE) continue;  // Records were overwritten as we read.
        if (size <= 0) break;
        if (auto xid = parse_xid_record({record.data(), static_cast<std::size_t>(size)}))
            xids.push_back(std::move(*xid));
    }
    return xids;
}

}  // namespace ranktop::gpu
