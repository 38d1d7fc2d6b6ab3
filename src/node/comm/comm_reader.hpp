#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "node/comm/library.hpp"
#include "node/comm/source.hpp"
#include "node/comm/touched_memory.hpp"

namespace ranktop::comm {

/// Reads the state of one process's communication, without stopping it. A read blocks while the process
/// holds its memory map locked.
class CommReader {
public:
    CommReader(procfs::ProcessDir process, std::shared_ptr<Libraries> libraries);
    CommReader(const CommReader&) = delete;
    CommReader& operator=(const CommReader&) = delete;

    Comm read();

private:
    void follow_libraries();
    std::unique_ptr<Source> open(const procfs::MappedFile& mapped);

    procfs::ProcessDir process_;
    std::shared_ptr<Libraries> libraries_;
    std::optional<TouchedMemory> memory_;
    std::string size_of_libraries_;
    std::map<std::pair<Address, std::uint64_t>, std::unique_ptr<Source>> sources_;  ///< By start and inode.
};

}  // namespace ranktop::comm
