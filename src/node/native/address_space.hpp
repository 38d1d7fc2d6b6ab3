#pragma once

#include <vector>

#include "node/native/module_files.hpp"

namespace ranktop::native {

/// An address of code in a process.
struct CodePlace {
    std::shared_ptr<Module> module;  ///< Null for generated code.
    Address address = 0;             ///< The module's own.
};

/// What code a process has where. `maps` is costly, so it is read again only when there is cause. The
/// arguments must outlive this.
class AddressSpace {
public:
    AddressSpace(const procfs::ProcessDir& process, ModuleFiles& files)
        : process_(&process), files_(&files) {}

    /// Libraries may have come and gone since the last sample.
    void begin_sample();

    /// Nothing if there is no code at the address.
    std::optional<CodePlace> find(Address address);

    /// Reads `maps` unless it was read in this sample.
    void refresh();
    void load() {
        if (ends_.empty()) refresh();
    }

    /// Where the mapping that held the address ended when `maps` was last read. It makes no system call.
    [[nodiscard]] Address end_of_mapping(Address address) const;

private:
    struct Region {
        procfs::CodeMapping mapping;
        bool is_open = false;
        std::shared_ptr<Module> module;
        std::optional<FileIdentity> identity;  ///< Of what its path named when it was opened.
        Address bias = 0;
        std::uint64_t checked_in = 0;  ///< The last sample in which it was known to be current.
    };

    Region* region_at(Address address);
    bool is_current(Region& region);
    void open(Region& region);

    const procfs::ProcessDir* process_;
    ModuleFiles* files_;
    std::vector<Region> regions_;
    std::vector<Address> ends_;
    std::uint64_t sample_ = 1;
    std::uint64_t read_in_ = 0;
};

}  // namespace ranktop::native
