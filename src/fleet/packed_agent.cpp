#include "fleet/packed_agent.hpp"

#include <elf.h>
#include <zstd.h>

namespace ranktop::fleet {
namespace {

constexpr std::string_view frame_start = "\x28\xb5\x2f\xfd";
constexpr std::size_t max_agent_size = std::size_t{64} << 20;
// zstd's own code holds those bytes a dozen times.
constexpr int max_candidates = 256;

std::optional<std::string> unpack_frame(std::string_view bytes) {
    const auto size = ZSTD_getFrameContentSize(bytes.data(), bytes.size());
    const auto packed_size = ZSTD_findFrameCompressedSize(bytes.data(), bytes.size());
    if (size > max_agent_size || ZSTD_isError(packed_size) != 0) return std::nullopt;
    std::string content(size, '\0');
    if (ZSTD_decompress(content.data(), size, bytes.data(), packed_size) != size) return std::nullopt;
    return content;
}

}  // namespace

std::optional<std::string> unpack_agent(std::string_view bytes) {
    auto start = bytes.find(frame_start);
    for (int tried = 0; start != std::string_view::npos && tried < max_candidates; ++tried) {
        if (auto content = unpack_frame(bytes.substr(start)); content && content->starts_with(ELFMAG))
            return content;
        start = bytes.find(frame_start, start + 1);
    }
    return std::nullopt;
}

}  // namespace ranktop::fleet
