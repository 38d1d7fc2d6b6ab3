#include "node/native/address_space.hpp"

#include <algorithm>

namespace ranktop::native {

void AddressSpace::begin_sample() {
    ++sample_;
}

std::optional<CodePlace> AddressSpace::find(Address address) {
    Region* region = region_at(address);
    if (region == nullptr || !is_current(*region)) {
        refresh();
        region = region_at(address);
    }
    if (region == nullptr) return std::nullopt;
    if (!region->is_open) open(*region);
    return CodePlace{region->module, address - region->bias};
}

void AddressSpace::refresh() {
    if (std::exchange(read_in_, sample_) == sample_) return;
    auto layout = procfs::parse_memory_layout(process_->read("maps").value_or(""));
    std::vector<Region> regions;
    regions.reserve(layout.code.size());
    for (auto& mapping : layout.code) {
        const Region* known = region_at(mapping.start);
        const bool is_kept = known != nullptr && known->is_open && known->mapping == mapping &&
                             known->identity == identity_of(*process_, mapping.path);
        regions.push_back(is_kept ? *known : Region{.mapping = std::move(mapping)});
        regions.back().checked_in = sample_;
    }
    regions_ = std::move(regions);
    ends_ = std::move(layout.ends);
}

Address AddressSpace::end_of_mapping(Address address) const {
    const auto end = std::ranges::upper_bound(ends_, address);
    return end == ends_.end() ? UINT64_MAX : *end;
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
    auto module = files_->open(*process_, region.mapping);
    const auto start = module ? module->image().address_of_code(region.mapping.offset) : std::nullopt;
    if (!start) return;
    region.module = std::move(module);
    region.bias = region.mapping.start - *start;
}

}  // namespace ranktop::native
