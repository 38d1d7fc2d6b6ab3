#include "node/native/call_paths.hpp"

#include <algorithm>
#include <vector>

namespace ranktop::native {
namespace {

constexpr std::size_t max_functions = 16;
constexpr std::uint64_t max_function_size = 1 << 16;

// What the opcode 0xff does with its operand.
constexpr unsigned jump_to_operand = 4;
constexpr unsigned push_operand = 6;

template <typename Number>
std::int64_t number_at(std::string_view code, std::size_t offset) {
    Number value = 0;
    if (offset + sizeof value <= code.size()) std::memcpy(&value, code.data() + offset, sizeof value);
    return value;
}

bool starts_with_operation(std::string_view code, unsigned operation) {
    return code.starts_with('\xff') && ((number_at<std::uint8_t>(code, 1) >> 3) & 7) == operation;
}

/// How far from its own start the direct jump at the start of `code` leads.
std::optional<std::int64_t> jump_distance(std::string_view code) {
    const auto opcode = number_at<std::uint8_t>(code, 0);
    if (opcode == 0xeb || (opcode & 0xf0) == 0x70) return 2 + number_at<std::int8_t>(code, 1);
    if (opcode == 0xe9) return 5 + number_at<std::int32_t>(code, 1);
    if (opcode == 0x0f && (number_at<std::uint8_t>(code, 1) & 0xf0) == 0x80)
        return 6 + number_at<std::int32_t>(code, 2);
    return std::nullopt;
}

/// Where the code at `entry` jumps to outside its function. Nothing if that may be anywhere.
std::optional<std::vector<Address>> exits_of(Module& module, Address entry) {
    const auto rule = module.rule_at(entry);
    if (!rule || rule->function_end - entry > max_function_size) return std::nullopt;
    const auto body = module.image().at(entry).copy(0, rule->function_end - entry);
    std::vector<Address> exits;
    for (std::size_t i = 0; i < body.size(); ++i) {
        const auto code = std::string_view(body).substr(i);
        if (starts_with_operation(code, jump_to_operand)) return std::nullopt;
        const Address target = entry + i + jump_distance(code).value_or(0);
        if (target >= entry && target < rule->function_end) continue;
        // Bytes that only look like a short jump lead into the middle of a neighbour.
        const auto other = module.rule_at(target);
        const bool is_short = code.front() != '\xe9' && code.front() != '\x0f';
        if (other ? !is_short || other->function_start == target
                  : !is_short && !module.image().at(target).empty())
            exits.push_back(target);
    }
    return exits;
}

}  // namespace

bool may_lead_to(Module& module, Address entry, Address function) {
    std::vector<Address> reached{entry};
    for (std::size_t i = 0; i < reached.size(); ++i) {
        if (reached[i] == function || reached.size() > max_functions) return true;
        const auto exits = exits_of(module, reached[i]);
        if (!exits) return true;
        for (const Address target : *exits) {
            if (reached.size() <= max_functions && std::ranges::count(reached, target) == 0)
                reached.push_back(target);
        }
    }
    return false;
}

std::uint64_t most_stack_taken(std::string_view code) {
    std::uint64_t taken = 0;
    for (; !code.empty(); code.remove_prefix(1)) {
        const auto opcode = number_at<std::uint8_t>(code, 0);
        if ((opcode & 0xf8) == 0x50 || opcode == 0x68 || opcode == 0x6a ||
            starts_with_operation(code, push_operand))
            taken += sizeof(Address);
        if (code.starts_with("\x48\x83\xec") || code.starts_with("\x48\x83\xc4\x80"))
            taken += number_at<std::uint8_t>(code, 3);
        if (code.starts_with("\x48\x81\xec")) taken += number_at<std::uint32_t>(code, 3);
    }
    return taken;
}

}  // namespace ranktop::native
