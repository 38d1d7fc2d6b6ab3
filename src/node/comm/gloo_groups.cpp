#include "node/comm/gloo_groups.hpp"

#include <bit>

namespace ranktop::comm::gloo {
namespace {

constexpr std::size_t max_groups = 256;

struct Registration {
    String name;
    Address group;
};

std::optional<Address> find_registry(Memory& memory, Address group_type, Address start,
                                     std::span<const Address> words) {
    for (std::size_t i = 0; i + sizeof(Map) / word <= words.size(); ++i) {
        const auto map = field<Map>(std::as_bytes(words), i * word);
        if (map.size == 0 || map.size > UINT16_MAX || !map.is_sound_at(memory, start + i * word)) continue;
        const Address item = map.head.parent + sizeof(TreeNode);
        const auto root = fetch<Registration>(memory, item);
        if (root.name.is_sound_at(item) && is_pointer(root.group) &&
            fetch<Address>(memory, root.group) == group_type)
            return start + i * word;
    }
    return std::nullopt;
}

}  // namespace

Groups::Groups(const Library& library) : registry_(library, 1) {
    std::array<Address, type_names.size()> types{};
    // An object points past the first two words of its virtual table.
    for (std::size_t i = 0; i < types.size(); ++i) types[i] = library.exported(i) + 2 * word;
    if (library.exported(0) != 0 && library.exported(1) != 0) types_ = std::bit_cast<Types>(types);
}

void Groups::read(Memory& memory, Comm& comm) {
    if (types_.group == 0) return;
    const Address address = registry_.find(
        memory, [&](Address start, auto words) { return find_registry(memory, types_.group, start, words); });
    if (address == 0) return;
    const auto registry = fetch<Map>(memory, address);
    if (registry.size != listed_size_) list(memory, registry);
    for (auto& backend : backends_) {
        if (!backend.read(memory, comm)) listed_size_.reset();
    }
}

void Groups::list(Memory& memory, const Map& registry) {
    listed_size_ = registry.size;
    backends_.clear();
    for (const Address item : registry.items(memory, max_groups)) {
        const auto [name, group] = fetch<Registration>(memory, item);
        if (!name.is_sound_at(item)) continue;
        if (auto backend = Backend::of_group(memory, types_, group, name.read(memory, item)))
            backends_.push_back(std::move(*backend));
    }
}

}  // namespace ranktop::comm::gloo
