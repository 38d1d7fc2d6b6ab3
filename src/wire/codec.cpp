#include "wire/codec.hpp"

#include "wire/alone.hpp"
#include "wire/comm_fields.hpp"
#include "wire/reader.hpp"
#include "wire/usage_fields.hpp"
#include "wire/writer.hpp"

namespace ranktop::wire {
namespace {

// A moving job shows new stacks for ever, so both ends start afresh when they hold this much.
constexpr std::size_t max_remembered_bytes = std::size_t{4} << 20;

/// Which members of a sample differ from the one before it, as bits. Only those are sent.
enum Changed : unsigned { pid_bit = 1, process_bit = 2, usage_bit = 4, comm_bit = 8 };

template <typename Value>
bool differ(const std::shared_ptr<const Value>& a, const std::shared_ptr<const Value>& b) {
    return a != b && !(a && b && *a == *b);
}

void put_sample(Writer& writer, const RankSample& sample, const RankSample& before) {
    const unsigned changed = (sample.pid != before.pid ? pid_bit : 0U) |
                             (differ(sample.process, before.process) ? process_bit : 0U) |
                             (differ(sample.usage, before.usage) ? usage_bit : 0U) |
                             (differ(sample.comm, before.comm) ? comm_bit : 0U);
    writer.put(changed);
    if ((changed & pid_bit) != 0) writer.put(sample.pid);
    if ((changed & process_bit) != 0) writer.put(sample.process);
    if ((changed & usage_bit) != 0) writer.put(sample.usage);
    if ((changed & comm_bit) != 0) writer.put(sample.comm);
}

RankSample take_sample(Reader& reader, RankSample sample) {
    const auto changed = reader.take<unsigned>();
    if ((changed & pid_bit) != 0) reader.get(sample.pid);
    if ((changed & process_bit) != 0) sample.process = reader.take<decltype(sample.process)>();
    if ((changed & usage_bit) != 0) sample.usage = reader.take<decltype(sample.usage)>();
    if ((changed & comm_bit) != 0) sample.comm = reader.take<decltype(sample.comm)>();
    return sample;
}

const RankSample& sample_at(const Reply& reply, std::size_t index) {
    static const RankSample none;
    return index < reply.samples.size() ? reply.samples[index] : none;
}

}  // namespace

std::string encode(const Request& request) {
    return encode_alone(request);
}

Result<Request> decode_request(std::string_view bytes) {
    return decode_alone<Request>(bytes);
}

std::string encode(const HostIdentity& identity) {
    return encode_alone(identity);
}

Result<HostIdentity> decode_identity(std::string_view bytes) {
    return decode_alone<HostIdentity>(bytes);
}

ReplyEncoder::ReplyEncoder() : writer_(std::make_unique<Writer>()) {}
ReplyEncoder::~ReplyEncoder() = default;

std::string ReplyEncoder::encode(Reply reply) {
    const bool afresh = writer_->remembered_bytes() > max_remembered_bytes;
    if (afresh) *writer_ = Writer();
    writer_->put(afresh);
    writer_->put(reply.sequence);

    const bool new_sightings = reply.sightings != last_.sightings;
    writer_->put(new_sightings);
    if (new_sightings) writer_->put(reply.sightings);

    writer_->put(reply.samples.size());
    for (std::size_t i = 0; i < reply.samples.size(); ++i)
        put_sample(*writer_, reply.samples[i], sample_at(last_, i));
    writer_->put(reply.new_sources);
    const bool new_gpus = differ(reply.gpus, last_.gpus);
    writer_->put(new_gpus);
    if (new_gpus) writer_->put(reply.gpus);
    writer_->put_bytes(std::exchange(reply.profile, {}));
    writer_->put_bytes(std::exchange(reply.probe, {}));
    last_ = std::move(reply);
    return writer_->take();
}

ReplyDecoder::ReplyDecoder() : reader_(std::make_unique<Reader>()) {}
ReplyDecoder::~ReplyDecoder() = default;

Result<> ReplyDecoder::decode(std::string_view bytes) {
    reader_->start(bytes);
    if (reader_->take<bool>()) reader_->forget();
    Reply reply{.sequence = reader_->take<std::uint64_t>()};

    const bool new_sightings = reader_->take<bool>();
    if (new_sightings) reader_->get(reply.sightings);

    const auto count = reader_->take<std::size_t>();
    for (std::size_t i = 0; i < count && reader_->spend(sizeof(Process)); ++i) {
        reply.samples.push_back(take_sample(*reader_, sample_at(last_, i)));
        if (!reply.samples.back().process) return damaged();
    }
    reader_->get(reply.new_sources);
    reply.gpus = reader_->take<bool>() ? reader_->take<decltype(reply.gpus)>() : last_.gpus;
    reply.profile = reader_->take_bytes();
    reply.probe = reader_->take_bytes();
    if (!reader_->finished()) return damaged();
    if (!new_sightings) reply.sightings = std::move(last_.sightings);
    last_ = std::move(reply);
    return {};
}

}  // namespace ranktop::wire
