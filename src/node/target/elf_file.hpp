#pragma once

#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "node/procfs/maps.hpp"
#include "node/target/memory.hpp"

namespace ranktop::target {

/// For each name, the unrelocated address of the section or static symbol so called in a 64-bit ELF file, or
/// null. These tables are not loaded, so only the file has them.
std::vector<Address> find_in_elf_file(const Fd& file, std::span<const std::string_view> names);

/// Looks for a fixed set of names in mapped files, once per file whichever process maps it. Thread-safe.
class ElfFileIndex {
public:
    explicit ElfFileIndex(std::span<const std::string_view> names) : names_(names) {}

    /// As `find_in_elf_file`. The file is opened as the process sees it, and must be the one that it mapped.
    std::vector<Address> find(const procfs::ProcessDir& process, const procfs::MappedFile& mapped);

private:
    using FileId = std::tuple<std::uint64_t, std::uint64_t, std::int64_t, std::int64_t>;

    std::span<const std::string_view> names_;
    std::mutex mutex_;
    std::map<FileId, std::vector<Address>> files_;
};

}  // namespace ranktop::target
