#include "store/packer.hpp"

namespace ranktop::store {
namespace {

// Short segments make seeking quick and damage cheap; long ones make the file small.
constexpr std::size_t fewest_samples = 50;
constexpr std::size_t most_samples = 600;
constexpr std::uint64_t bytes_per_full_byte = 7;

}  // namespace

bool Packer::full_is_due(const Snapshot& snapshot) const {
    const auto& moments = segment_.moments;
    if (!encoder_ || !encoder_->can_add(snapshot) || moments.size() >= most_samples) return true;
    return snapshot.taken_at - moments.front().time >= longest_segment_ ||
           (moments.size() >= fewest_samples && segment_.bytes >= full_bytes_ * bytes_per_full_byte);
}

Result<Packer::Packed> Packer::sample(const Snapshot& snapshot, Moment moment) {
    Packed packed;
    if (full_is_due(snapshot)) {
        RANKTOP_LET(index, close_segment());
        packed = {.bytes = index, .full_at = index.size()};
        encoder_.emplace();
    }
    moment.time = snapshot.taken_at;
    moment.ranks = static_cast<int>(snapshot.ranks.size());
    segment_.moments.push_back(moment);

    JsonWriter line;
    open_sample_line(line, segment_.moments);
    if (packed.full_at) {
        line.key("writer").open_object().key("host").string(author_.host);
        line.key("pid").value(author_.pid).close_object();
    }
    encoder_->add(snapshot, line);
    RANKTOP_LET(frame, compressor_.frame_of(std::move(line.close_object()).take() + '\n'));
    if (packed.full_at) full_bytes_ = frame.size();
    segment_.bytes += frame.size();
    packed.bytes += frame;
    return packed;
}

Result<std::string> Packer::end() {
    RANKTOP_LET(frame, compressor_.frame_of(end_line));
    segment_.bytes += frame.size();
    segment_.ended = true;
    RANKTOP_LET(index, close_segment());
    return frame + index;
}

Result<std::string> Packer::close_segment() {
    const auto closed = std::move(segment_);
    abandon_segment();
    if (closed.moments.empty()) return std::string();
    return compressor_.frame_of(index_line(closed));
}

void Packer::abandon_segment() {
    encoder_.reset();
    segment_ = {};
}

}  // namespace ranktop::store
