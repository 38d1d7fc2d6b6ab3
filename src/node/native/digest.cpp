#include "node/native/digest.hpp"

#include <algorithm>
#include <ranges>

#include "model/native_origin.hpp"

namespace ranktop::native {

std::optional<std::uint32_t> digest_of(const Backtrace& trace, const StackCopy& stack, Driver driver) {
    if (!trace.gap.empty()) return std::nullopt;
    std::optional<std::uint64_t> digest;
    for (const auto& call : std::views::reverse(trace.calls)) {
        const auto named = call.frames();
        if (named.empty()) continue;
        if (std::ranges::any_of(named.frames(),
                                [](const FrameRef& frame) { return is_waiting_call(*frame); }))
            break;
        const auto origin = origin_of(*named.frames().front());
        if (origin == Origin::runtime || (origin == Origin::library && driver == Driver::python)) continue;
        const auto slots = std::hash<std::string_view>()(stack.bytes_of(call.frame));
        digest = (digest.value_or(0) * 31 + call.registers_hash) * 31 + slots;
    }
    if (!digest) return std::nullopt;
    return static_cast<std::uint32_t>(*digest ^ (*digest >> 32));
}

}  // namespace ranktop::native
