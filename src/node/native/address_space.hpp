#pragma once

#include <vector>

#include "node/native/module_files.hpp"

namespace ranktop::native {

/// An address of code in a process.
struct CodePlace {
    std::shared_ptr<Module> module;  ///< Null for generated code.
    Address address = 0;             ///< The module's own.
};

/// What code a process has where. `maps` is costly, so it is read only where the kernel cannot be asked about
/// one address, and then only when there is cause. The arguments must outlive this.
class AddressSpace {
public:
    enum class Method { fastest, read_maps };

    AddressSpace(const procfs::ProcessDir& process, ModuleFiles& files, Method method = Method::fastest)
        : process_(&process), files_(&files), method_(method) {}

    /// Libraries may have come and gone since the last sample.
    void begin_sample() { ++sample_; }

    /// Call before holding a thread. Only the first call does anything.
    void load();

    /// Nothing if there is no code at the address.
    std::optional<CodePlace> find(Address address);

    /// It is quick enough for a stop, but may be out of date until `update_ends` is called.
    [[nodiscard]] Address end_of_mapping(Address address) const;
    void update_ends();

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
    Region* look_up(Address address);
    void read_maps();
    Region renewed(procfs::CodeMapping mapping);
    bool is_current(Region& region);
    void open(Region& region);

    const procfs::ProcessDir* process_;
    ModuleFiles* files_;
    Method method_;
    std::optional<procfs::MappingQuery> query_;
    std::vector<Region> regions_;  ///< In order of address.
    std::vector<Address> ends_;
    std::uint64_t sample_ = 1;
    std::uint64_t read_in_ = 0;  ///< The last sample in which `maps` was read.
};

}  // namespace ranktop::native
