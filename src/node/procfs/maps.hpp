#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "node/procfs/process_dir.hpp"

namespace ranktop::procfs {

/// A program or library in a process's memory.
struct MappedFile {
    std::uint64_t start = 0;  ///< Where the file's first byte is.
    std::uint64_t inode = 0;
    std::string path;  ///< Ends in ` (deleted)` if the file is gone.

    bool operator==(const MappedFile&) const = default;
};

/// The files in the text of /proc/PID/maps that are mapped from their start and hold running code. Data
/// files and device memory, which even a read may disturb, are left out.
std::vector<MappedFile> parse_mapped_programs(std::string_view maps);

inline constexpr std::string_view vdso_path = "[vdso]";

/// Memory that may be executed.
struct CodeMapping {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::uint64_t offset = 0;  ///< In the file.
    std::uint64_t header = 0;  ///< Where the file's first byte is. Null for generated code and devices.
    std::uint64_t inode = 0;
    std::string path;

    /// Its entry in `map_files`, relative to the process's directory.
    [[nodiscard]] std::string link() const;
    bool operator==(const CodeMapping&) const = default;
};

/// Both lists are in order of address.
struct MemoryLayout {
    std::vector<CodeMapping> code;
    std::vector<std::uint64_t> ends;  ///< Of the mappings that can be written to, as stacks can.
};

MemoryLayout parse_memory_layout(std::string_view maps);

/// Asks the kernel about single mappings, in microseconds. All of a PyTorch rank's `maps` takes milliseconds.
class MappingQuery {
public:
    /// Nothing before Linux 6.11.
    static std::optional<MappingQuery> open(const ProcessDir& process);

    /// Its header is also null if the file's mappings have gaps between them.
    [[nodiscard]] std::optional<CodeMapping> code_at(std::uint64_t address) const;
    [[nodiscard]] std::optional<std::uint64_t> end_of_mapping(std::uint64_t address) const;

private:
    explicit MappingQuery(Fd maps) : maps_(std::move(maps)) {}

    Fd maps_;
};

}  // namespace ranktop::procfs
