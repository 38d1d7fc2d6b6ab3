#include "node/comm/containers.hpp"

#include "model/rank_set.hpp"

namespace ranktop::comm {
namespace {

constexpr std::size_t max_text_size = 256;
constexpr std::size_t max_ranks = 1 << 17;

bool is_short(const String& string, Address address) {
    return string.text == address + offsetof(String, short_text) && string.size < string.short_text.size();
}

}  // namespace

bool String::is_sound_at(Address address) const {
    return is_short(*this, address) ||
           (is_pointer(text) && size <= field<std::uint64_t>(std::as_bytes(std::span(short_text)), 0));
}

std::string String::read(Memory& memory, Address address) const {
    if (is_short(*this, address)) return {short_text.data(), size};
    const auto letters = fetch_array<char>(memory, text, std::min<std::size_t>(size, max_text_size));
    return {letters.begin(), letters.end()};
}

bool Map::is_sound_at(Memory& memory, Address address) const {
    const Address own = address + offsetof(Map, head);
    if (head.color != 0) return false;
    if (size == 0) return head.parent == 0 && head.left == own && head.right == own;
    return size < UINT32_MAX && is_pointer(head.parent) && is_pointer(head.left) && is_pointer(head.right) &&
           fetch<TreeNode>(memory, head.parent).parent == own;
}

std::vector<Address> Map::items(Memory& memory, std::size_t limit) const {
    std::vector<Address> found;
    std::vector<Address> level{head.parent};
    while (std::erase(level, 0), !level.empty() && found.size() < limit) {
        level.resize(std::min(level.size(), limit - found.size()));
        for (const Address node : level) found.push_back(node + sizeof(TreeNode));
        const auto nodes = fetch_each<TreeNode>(memory, level);
        level.clear();
        for (const auto& node : nodes) level.insert(level.end(), {node.left, node.right});
    }
    return found;
}

std::vector<int> read_ranks(Memory& memory, const Vector& ranks) {
    std::vector<int> found;
    if (!ranks.is_sound() || ranks.words() > max_ranks) return found;
    for (const auto rank : fetch_array<std::uint64_t>(memory, ranks.begin, ranks.words()))
        found.push_back(rank < max_job_size ? static_cast<int>(rank) : -1);
    return found;
}

}  // namespace ranktop::comm
