#include "wire/codec.hpp"

#include "wire/comm_fields.hpp"
#include "wire/reader.hpp"
#include "wire/usage_fields.hpp"
#include "wire/writer.hpp"

namespace ranktop::wire {
namespace {

// A moving job shows new stacks for ever, so both ends start afresh when they hold this much.
constexpr std::size_t max_remembered_bytes = std::size_t{4} << 20;

std::unexpected<Error> damaged() {
    return fail("a message was damaged on its way");
}

template <typename Message>
std::string encode_alone(const Message& message) {
    Writer writer;
    writer.put(message);
    return writer.take();
}

template <typename Message>
Result<Message> decode_alone(std::string_view bytes) {
    Reader reader;
    reader.start(bytes);
    auto message = reader.take<Message>();
    if (!reader.finished()) return damaged();
    return message;
}

/// One byte if it equals the one `before`.
template <typename Value>
void put_change(Writer& writer, const std::shared_ptr<const Value>& value,
                const std::shared_ptr<const Value>& before) {
    const bool same = value == before || (value && before && *value == *before);
    writer.put(same);
    if (!same) writer.put(value);
}

template <typename Value>
std::shared_ptr<const Value> take_change(Reader& reader, const std::shared_ptr<const Value>& before) {
    return reader.take<bool>() ? before : reader.take<std::shared_ptr<const Value>>();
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
    for (std::size_t i = 0; i < reply.samples.size(); ++i) {
        const auto& sample = reply.samples[i];
        const auto& before = sample_at(last_, i);
        writer_->put(static_cast<unsigned>(sample.pid ^ before.pid));
        put_change(*writer_, sample.process, before.process);
        put_change(*writer_, sample.usage, before.usage);
        put_change(*writer_, sample.comm, before.comm);
    }
    writer_->put(reply.new_sources);
    put_change(*writer_, reply.gpus, last_.gpus);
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
        const auto& before = sample_at(last_, i);
        reply.samples.push_back({.pid = reader_->take<int>() ^ before.pid,
                                 .process = take_change(*reader_, before.process),
                                 .usage = take_change(*reader_, before.usage),
                                 .comm = take_change(*reader_, before.comm)});
        if (!reply.samples.back().process) return damaged();
    }
    reader_->get(reply.new_sources);
    reply.gpus = take_change(*reader_, last_.gpus);
    reply.profile = reader_->take_bytes();
    reply.probe = reader_->take_bytes();
    if (!reader_->finished()) return damaged();
    if (!new_sightings) reply.sightings = std::move(last_.sightings);
    last_ = std::move(reply);
    return {};
}

}  // namespace ranktop::wire
