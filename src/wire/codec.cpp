#include "wire/codec.hpp"

#include "wire/reader.hpp"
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
        const auto& [pid, process] = reply.samples[i];
        const bool same =
            i < last_.samples.size() && pid == last_.samples[i].pid && *process == *last_.samples[i].process;
        writer_->put(same);
        if (same) continue;
        writer_->put(pid);
        writer_->put(*process);
    }
    writer_->put(reply.new_sources);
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
        if (!reader_->take<bool>()) {
            const int pid = reader_->take<int>();
            reply.samples.push_back({pid, std::make_shared<const Process>(reader_->take<Process>())});
        } else if (i < last_.samples.size()) {
            reply.samples.push_back(last_.samples[i]);
        } else {
            return damaged();
        }
    }
    reader_->get(reply.new_sources);
    if (!reader_->finished()) return damaged();
    if (!new_sightings) reply.sightings = std::move(last_.sightings);
    last_ = std::move(reply);
    return {};
}

}  // namespace ranktop::wire
