#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "node/native/module.hpp"
#include "node/procfs/maps.hpp"

namespace ranktop::native {

/// Device, inode, size, and time of modification.
using FileIdentity = std::array<std::int64_t, 5>;

/// That of the regular file which the process sees at an absolute path.
std::optional<FileIdentity> identity_of(const procfs::ProcessDir& process, const std::string& path);

/// Opens the files behind mappings, each once for all the processes that use it at a time. Thread-safe.
class ModuleFiles {
public:
    /// Finds the file as the process sees it, and its separate debug file. What has no file any more is read
    /// from that process's memory, and is not shared. Null if it is no ELF image, as generated code is not.
    std::shared_ptr<Module> open(const procfs::ProcessDir& process, const procfs::CodeMapping& mapping);

private:
    std::shared_ptr<Module> open_file(const procfs::ProcessDir& process, const std::string& link,
                                      const FileIdentity& identity, const std::string& path);

    std::mutex mutex_;
    std::map<FileIdentity, std::weak_ptr<Module>> modules_;
};

}  // namespace ranktop::native
