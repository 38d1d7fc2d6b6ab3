#include "node/native/address_space.hpp"

#include <algorithm>

namespace ranktop::native {

void AddressSpace::load() {
    if (query_ || read_in_ != 0) return;
    if (method_ == Method::fastest) query_ = procfs::MappingQuery::open(*process_);
    update_ends();
}

std::optional<CodePlace> AddressSpace::find(Address address) {
    Region* region = region_at(address);
    if (region == nullptr || !is_current(*region)) region = look_up(address);
    if (region == nullptr) return std::nullopt;
    if (!region->is_open) open(*region);
    return CodePlace{region->module, address - region->bias};
}

Address AddressSpace::end_of_mapping(Address address) const {
    if (query_) return query_->end_of_mapping(address).value_or(address);
    const auto end = std::ranges::upper_bound(ends_, address);
    return end == ends_.end() ? UINT64_MAX : *end;
}

void AddressSpace::update_ends() {
    if (!query_) read_maps();
}

AddressSpace::Region* AddressSpace::look_up(Address address) {
    auto mapping = query_ ? query_->code_at(address) : std::nullopt;
    if (query_ && !mapping) return nullptr;
    if (!mapping || (mapping->header == 0 && mapping->inode != 0)) {
        read_maps();
        return region_at(address);
    }
    auto region = renewed(std::move(*mapping));
    std::erase_if(regions_, [&](const Region& old) {
        return old.mapping.start < region.mapping.end && region.mapping.start < old.mapping.end;
    });
    const auto after =
        std::ranges::find_if(regions_, [&](const Region& old) { return old.mapping.start > address; });
    return &*regions_.insert(after, std::move(region));
}

void AddressSpace::read_maps() {
    if (std::exchange(read_in_, sample_) == sample_) return;
    auto layout = procfs::parse_memory_layout(process_->read("maps").value_or(""));
    std::vector<Region> regions;
    regions.reserve(layout.code.size());
    for (auto& mapping : layout.code) regions.push_back(renewed(std::move(mapping)));
    regions_ = std::move(regions);
    ends_ = std::move(layout.ends);
}

/// Keeps the module of a mapping that has not changed.
AddressSpace::Region AddressSpace::renewed(procfs::CodeMapping mapping) {
    const Region* known = region_at(mapping.start);
    const bool is_kept = known != nullptr && known->is_open && known->mapping == mapping &&
                         known->identity == identity_of(*process_, mapping.path);
    Region region = is_kept ? *known : Region{.mapping = std::move(mapping)};
    region.checked_in = sample_;
    return region;
}

AddressSpace::Region* AddressSpace::region_at(Address address) {
    const auto found = std::ranges::upper_bound(regions_, address, {},
                                                [](const Region& region) { return region.mapping.end; });
    return found != regions_.end() && found->mapping.start <= address ? &*found : nullptr;
}

/// After a dlclose, the next library often takes the same addresses.
bool AddressSpace::is_current(Region& region) {
    if (region.checked_in == sample_ || region.mapping.path == procfs::vdso_path) return true;
    if (!region.is_open || read_link(region.mapping.link(), process_->descriptor()) != region.mapping.path ||
        identity_of(*process_, region.mapping.path) != region.identity)
        return false;
    region.checked_in = sample_;
    return true;
}

void AddressSpace::open(Region& region) {
    region.is_open = true;
    region.identity = identity_of(*process_, region.mapping.path);
    const auto& mapping = region.mapping;
    auto module = files_->open(*process_, mapping);
    const auto start = module ? module->image().address_of_code(mapping.offset) : std::nullopt;
    if (start)
        region.module = std::move(module);
    else if (mapping.inode != 0)  // A file that cannot be understood still gives its name and an offset.
        region.module = std::make_shared<Module>(mapping.path, ElfImage{}, std::nullopt);
    region.bias = mapping.start - start.value_or(mapping.offset);
}

}  // namespace ranktop::native
