#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "node/comm/fetch.hpp"
#include "node/native/module_files.hpp"

namespace ranktop::comm {

/// What is known of a library's file, for all the ranks of a host. Addresses count from its first byte.
struct LibraryFile {
    std::vector<Address> exports;  ///< One for each name that was asked for. Null if it is not exported.
    Address variables_start = 0;   ///< Of those that start as zero.
    Address variables_end = 0;
    std::array<std::atomic<Address>, 2> learnt{};  ///< See `HiddenVariable`.
};

/// A library in one process.
struct Library {
    Address start = 0;
    std::shared_ptr<LibraryFile> file;

    /// Null if it is not exported.
    [[nodiscard]] Address exported(std::size_t index) const {
        return file->exports[index] == 0 ? 0 : start + file->exports[index];
    }
};

/// Reads each library's tables once per host, and from the file, so that no rank has to map them.
/// Thread-safe.
class Libraries {
public:
    /// A file must always be asked for the same names. One that is gone is read from `memory`.
    Library open(const procfs::ProcessDir& process, Memory& memory, const procfs::MappedFile& mapped,
                 std::span<const std::string_view> names);

private:
    std::mutex mutex_;
    std::map<native::FileIdentity, std::shared_ptr<LibraryFile>> files_;
};

}  // namespace ranktop::comm
