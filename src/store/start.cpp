#include "store/start.hpp"

#include "store/lines.hpp"

namespace ranktop::store {

Result<Start> examine_start(FrameReader& frames) {
    RANKTOP_LET(header, Compressor().frame_of(header_line()));
    if (frames.size() < header.size() && header.starts_with(frames.bytes(0, header.size())))
        return Start::unwritten;

    const auto first = frames.next_sound(0, 2 * header.size());
    const auto frame = frames.read(first.value_or(0));
    if (!frame) return Start::other;
    const auto document = JsonDocument::parse(frame->line);
    const auto line = document ? document->root() : JsonValue();
    const bool has_header = first == 0 && line["format"].string() == format_name;
    if (!has_header && (first == 0 || type_of(line) != LineType::full)) return Start::other;
    RANKTOP_TRY(check_version(line));
    return has_header ? Start::ours : Start::damaged_header;
}

}  // namespace ranktop::store
