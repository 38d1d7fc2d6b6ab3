#include "store/catalog.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

namespace ranktop::store {
namespace {

using Fault = FrameReader::Fault;

struct IndexedSegment {
    std::uint64_t begin;
    std::uint64_t end;  ///< Of its index.
    SegmentIndex index;
};

/// The last segment that has an index and lies between `begin` and `end`.
std::optional<IndexedSegment> last_indexed(FrameReader& frames, std::uint64_t begin, std::uint64_t end) {
    for (auto at = frames.previous_magic(begin, end); at; at = frames.previous_magic(begin, *at)) {
        const auto frame = frames.read(*at);
        auto index = frame && frame->end <= end ? parse_index(frame->line) : std::nullopt;
        if (!index || index->bytes > *at - begin) continue;
        const auto start = *at - index->bytes;
        // Bytes that were lost or put in make it point at nothing.
        if (frames.bytes(start, frame_magic.size()) == frame_magic)
            return IndexedSegment{start, frame->end, std::move(*index)};
    }
    return std::nullopt;
}

bool has_damage(FrameReader& frames) {
    for (std::uint64_t offset = 0; offset < frames.size();) {
        const auto frame = frames.read(offset);
        if (!frame) return true;
        offset = frame->end;
    }
    return false;
}

}  // namespace

Error describe_fault(Fault fault, std::uint64_t offset) {
    if (fault == Fault::cut)
        return {fmt::format("the recording is cut short at byte {}; all complete samples are read", offset)};
    const auto* what = fault == Fault::too_large
                           ? "claims an expanded size that is too large, or none, for the frame"
                           : "is damaged";
    return {fmt::format("the recording {} at byte {}; samples are lost up to the next full snapshot", what,
                        offset)};
}

void Catalog::update(FrameReader& frames) {
    if (offset_ == 0 && (frames.size() > small_file_bytes || !has_damage(frames))) follow_indices(frames);
    scan(frames, frames.size());
}

const Segment& Catalog::segment_of(std::size_t sample) const {
    return *std::prev(std::ranges::upper_bound(segments_, sample, {}, &Segment::first));
}

void Catalog::follow_indices(FrameReader& frames) {
    std::vector<IndexedSegment> found;
    std::size_t samples = 0;
    while (auto segment = last_indexed(frames, 0, found.empty() ? frames.size() : found.back().begin)) {
        samples += segment->index.moments.size();
        found.push_back(std::move(*segment));
    }
    moments_.reserve(samples);
    for (const auto& [begin, end, index] : std::views::reverse(found)) {
        scan(frames, begin);
        segments_.push_back({begin, moments_.size(), index.moments.size()});
        moments_.insert(moments_.end(), index.moments.begin(), index.moments.end());
        ended_ = index.ended;
        offset_ = end;
        in_segment_ = in_damage_ = false;
    }
}

void Catalog::scan(FrameReader& frames, std::uint64_t end) {
    tail_.reset();
    while (offset_ < end) {
        const auto frame = frames.read(offset_);
        if (frame) {
            take_line(frame->line);
            offset_ = frame->end;
            continue;
        }
        const auto next = frames.next_sound(offset_ + 1, end);
        if (!next && end == frames.size()) {
            // It may be that the rest is still to come. Over NFS, that can read as zeros for a moment.
            tail_ = {offset_, frame.error()};
            return;
        }
        note_damage(describe_fault(frame.error() == Fault::cut ? Fault::damaged : frame.error(), offset_));
        offset_ = next.value_or(end);
    }
}

void Catalog::take_line(std::string_view text) {
    const auto damaged = [this] { note_damage(describe_fault(Fault::damaged, offset_)); };
    const auto document = JsonDocument::parse(text);
    if (!document) return damaged();
    const auto line = document->root();
    const auto type = type_of(line);
    if (type == LineType::end) ended_ = true;
    if (type != LineType::full && type != LineType::change) return;

    const bool is_full = type == LineType::full;
    if (const auto known = check_version(line); is_full && !known) return note_damage(known.error());
    if (!is_full && (!in_segment_ || line["n"].natural() != segments_.back().count)) return damaged();
    const auto moment = moment_of(line, is_full ? nullptr : &moments_.back());
    if (!moment) return damaged();
    if (is_full) segments_.push_back({offset_, moments_.size(), 0});
    ++segments_.back().count;
    moments_.push_back(*moment);
    in_segment_ = true;
    in_damage_ = ended_ = false;
}

void Catalog::note_damage(Error problem) {
    if (!std::exchange(in_damage_, true)) problems_.push_back(std::move(problem));
    in_segment_ = false;
}

}  // namespace ranktop::store
