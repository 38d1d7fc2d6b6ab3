#include "store/importer.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace ranktop::store {
namespace {

constexpr std::size_t longest_first_line = std::size_t{16} << 20;
constexpr std::size_t most_lines_named = 5;

std::unexpected<Error> no_recording(std::string_view reason = {}) {
    return fail(fmt::format("not a recording by ranktop or mpiptop{}{}", reason.empty() ? "" : ": ", reason),
                "make one with 'ranktop record'");
}

}  // namespace

Importer::Importer(int descriptor, const std::string& path, Marker marker)
    : lines_(descriptor, path), marker_(std::move(marker)) {}

Result<> Importer::update() {
    while (!given_up_) {
        const auto line = lines_.next(kind_ == Kind::undecided ? longest_first_line : max_line_bytes);
        if (!line && kind_ == Kind::undecided) return no_recording(line.error().cause);
        if (!line) {
            problems_.push_back({fmt::format("the recording is read only up to line {}: {}", lines_.number(),
                                             line.error().cause)});
            given_up_ = true;
        } else if (*line) {
            RANKTOP_TRY(take(**line));
        } else {
            break;
        }
    }
    // A last line without its newline is either whole or still being written.
    if (const auto rest = lines_.rest(); !given_up_ && rest.ends_with('}') && JsonDocument::parse(rest)) {
        RANKTOP_TRY(take(rest));
        lines_.drop_rest();
    }
    if (kind_ == Kind::undecided)
        return no_recording(lines_.is_cut_frame() ? "it is cut short at its start" : "");
    return {};
}

Result<> Importer::decide(JsonValue first_line) {
    if (first_line["format"].string() == format_name) {
        kind_ = Kind::ours;
        return check_version(first_line);
    }
    if (!MpiptopParser::recognises(first_line)) return no_recording();
    kind_ = Kind::mpiptop;
    return {};
}

Result<> Importer::take(std::string_view text) {
    const auto document = JsonDocument::parse(text);
    if (kind_ == Kind::undecided) RANKTOP_TRY(decide(document ? document->root() : JsonValue()));
    if (!document) {
        note_damage({"it is not JSON"});
        return {};
    }
    if (kind_ == Kind::mpiptop) return take_mpiptop(document->root());
    // An index counts the bytes of frames that are no longer the same.
    if (type_of(document->root()) == LineType::index) return {};
    RANKTOP_LET(frame, compressor_.frame_of(text));
    bytes_ += frame;
    return {};
}

Result<> Importer::take_mpiptop(JsonValue line) {
    const auto snapshot = mpiptop_.take(line);
    if (!snapshot && snapshot.error().code == ENOTSUP) return std::unexpected(snapshot.error());
    if (!snapshot) note_damage(snapshot.error());
    if (!snapshot || !*snapshot) return {};
    RANKTOP_LET(packed, packer_.sample(**snapshot, marker_ ? marker_(*snapshot) : Moment()));
    bytes_ += packed.bytes;
    return {};
}

void Importer::note_damage(const Error& error) {
    if (++damaged_lines_ <= most_lines_named)
        problems_.push_back(
            {fmt::format("the recording is damaged in line {}: {}", lines_.number(), error.cause)});
}

std::vector<Error> Importer::problems() const {
    auto all = problems_;
    if (damaged_lines_ > most_lines_named)
        all.push_back(
            {"the recording is damaged in " + count_of(damaged_lines_ - most_lines_named, "more line")});
    if (!given_up_ && (!lines_.rest().empty() || lines_.is_cut_frame())) {
        all.push_back({fmt::format("the recording is cut short in line {}; all complete samples are read",
                                   lines_.number() + 1)});
    }
    return all;
}

}  // namespace ranktop::store
