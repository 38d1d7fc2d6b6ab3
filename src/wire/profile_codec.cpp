#include "wire/profile_codec.hpp"

#include "wire/alone.hpp"

namespace ranktop::wire {

RANKTOP_FIELDS(ProfilePlan, rate, mode, native, children, threads, timeline)
RANKTOP_FIELDS(ProfileOrder, plan, left_us, lease_ms, last)
RANKTOP_FIELDS(SampleTally, taken, late, unread, without_native)
RANKTOP_FIELDS(StackCount, stack, seen, samples)
RANKTOP_FIELDS(StackSpan, stack, start_us, end_us)
RANKTOP_FIELDS(ThreadBatch, tid, name, main, counts, spans)
RANKTOP_FIELDS(ProcessBatch, pid, rank_pid, tally, error, threads)
RANKTOP_FIELDS(ProfileBatch, sent_at_us, last, processes)
RANKTOP_LAST_VALUE(ProfileMode, gil)

namespace {

constexpr std::size_t max_remembered_bytes = std::size_t{4} << 20;

// The first byte of a batch says whether it builds on those before.
constexpr char afresh_mark = 'A';
constexpr char further_mark = '+';

}  // namespace

std::string encode(const ProfileOrder& order) {
    return encode_alone(order);
}

Result<ProfileOrder> decode_profile_order(std::string_view bytes) {
    auto order = decode_alone<ProfileOrder>(bytes);
    if (!order || order->plan.rate < 1 || order->plan.rate > max_profile_rate)
        return fail("the order for a profile was damaged on its way");
    return order;
}

BatchEncoder::BatchEncoder() = default;
BatchEncoder::~BatchEncoder() = default;

std::string BatchEncoder::encode(const ProfileBatch& batch) {
    const bool afresh = !writer_ || writer_->remembered_bytes() > max_remembered_bytes;
    if (afresh) writer_ = std::make_unique<Writer>();
    writer_->put(batch);
    return (afresh ? afresh_mark : further_mark) + writer_->take();
}

BatchDecoder::BatchDecoder() = default;
BatchDecoder::~BatchDecoder() = default;

Result<ProfileBatch> BatchDecoder::decode(std::string_view bytes) {
    if (bytes.starts_with(afresh_mark)) reader_ = std::make_unique<Reader>();
    if (reader_ && !bytes.empty()) {
        reader_->start(bytes.substr(1));
        auto batch = reader_->take<ProfileBatch>();
        if (reader_->finished()) return batch;
    }
    return fail("samples were damaged on their way");
}

}  // namespace ranktop::wire
