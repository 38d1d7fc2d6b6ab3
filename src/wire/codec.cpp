#include "wire/codec.hpp"

#include <algorithm>

#include "model/evidence_prefetch.hpp"
#include "wire/alone.hpp"
#include "wire/comm_fields.hpp"
#include "wire/reader.hpp"
#include "wire/usage_fields.hpp"
#include "wire/writer.hpp"

namespace ranktop::wire {
namespace {

// Frames, stacks and variables make room for new ones, but strings do not. So both ends start afresh when
// they hold this much.
constexpr std::size_t max_remembered_bytes = std::size_t{4} << 20;

/// What a reply's first number says, as bits.
enum Flag : unsigned {
    afresh_flag = 1,
    sightings_flag = 2,
    gpus_flag = 4,
    from_spare_flag = 8,   ///< Its changes are from the spare readings, and not from the last.
    keep_other_flag = 16,  ///< Those that it does not start from are the spare ones from now on.
    keep_start_flag = 32,  ///< Those that it starts from are.
};

/// Which members of a sample differ from the one before it, as bits. Only those are sent.
enum Changed : unsigned { pid_bit = 1, process_bit = 2, usage_bit = 4, comm_bit = 8 };

template <typename Value>
bool differ(const std::shared_ptr<const Value>& a, const std::shared_ptr<const Value>& b) {
    return a != b && !(a && b && *a == *b);
}

unsigned changes_of(const RankSample& sample, const RankSample& before) {
    return (sample.pid != before.pid ? pid_bit : 0U) |
           (differ(sample.process, before.process) ? process_bit : 0U) |
           (differ(sample.usage, before.usage) ? usage_bit : 0U) |
           (differ(sample.comm, before.comm) ? comm_bit : 0U);
}

void put_sample(Writer& writer, const RankSample& sample, const RankSample& before, unsigned changed) {
    writer.put(changed);
    if ((changed & pid_bit) != 0) writer.put(sample.pid);
    if ((changed & process_bit) != 0) writer.put_change(sample.process, before.process);
    if ((changed & usage_bit) != 0) writer.put_change(sample.usage, before.usage);
    if ((changed & comm_bit) != 0) writer.put_bytes(sample.comm ? Writer::spelt(*sample.comm) : "");
}

void get_sample(Reader& reader, RankSample& sample) {
    const auto changed = reader.take<unsigned>();
    if ((changed & pid_bit) != 0) reader.get(sample.pid);
    if ((changed & process_bit) != 0) reader.get_change(sample.process);
    if ((changed & usage_bit) != 0) reader.get_change(sample.usage);
    if ((changed & comm_bit) != 0) reader.get_spelt(sample.comm, reader.pools().comms);
}

const RankSample& sample_at(const std::vector<RankSample>& samples, std::size_t index) {
    static const RankSample none;
    return index < samples.size() ? samples[index] : none;
}

void put_samples(Writer& writer, const std::vector<RankSample>& samples,
                 const std::vector<RankSample>& before) {
    std::vector<unsigned> changes;
    for (const auto& sample : samples) {
        changes.push_back(changes_of(sample, sample_at(before, changes.size())));
        if ((changes.back() & process_bit) != 0 && sample.process) writer.restless().note(*sample.process);
    }
    writer.limit_to(samples.size());
    writer.put(samples.size());
    for (std::size_t i = 0; i < samples.size(); ++i)
        put_sample(writer, samples[i], sample_at(before, i), changes[i]);
}

void prefetch_samples(const std::vector<RankSample>& samples) {
    for (int level = 0; level < evidence_levels; ++level) {
        for (const auto& sample : samples) prefetch_evidence(level, sample);
    }
}

bool has_evidence(const std::vector<RankSample>& samples) {
    return std::ranges::any_of(samples, [](const RankSample& sample) {
        return sample.comm || (sample.usage && !sample.usage->processes.empty());
    });
}

bool mostly_differ(const std::vector<RankSample>& samples, const std::vector<RankSample>& before) {
    std::size_t count = 0;
    for (std::size_t i = 0; i < samples.size(); ++i)
        count += differ(samples[i].process, sample_at(before, i).process) ? 1 : 0;
    return count * 2 > samples.size();
}

/// Leaves in `last` what a reply's changes start from.
void take_start(unsigned flags, Reply& last, Readings& spare) {
    if ((flags & from_spare_flag) != 0) {
        std::swap(last.samples, spare.samples);
        std::swap(last.gpus, spare.gpus);
    }
    if ((flags & keep_start_flag) != 0) {
        spare = {last.samples, last.gpus};
    } else if ((flags & keep_other_flag) == 0) {
        spare = {};
    }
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

// Looks with evidence and without take turns, and each is most like the last of its own kind. So the last of
// the other kind is kept as a spare, except plain readings that keep changing, which would only cost the
// viewer memory.
unsigned ReplyEncoder::choose_start(const Reply& reply) {
    const bool evidence = has_evidence(reply.samples);
    if (!evidence) {
        plain_moves_ = mostly_differ(reply.samples, last_plain_);
        last_plain_ = reply.samples;
    }
    if (evidence == has_evidence(last_.samples)) return keep_other_flag;
    const bool keeps_last = !evidence || !plain_moves_;
    if (spare_.samples.empty()) return keeps_last ? keep_start_flag : 0U;
    return from_spare_flag | (keeps_last ? keep_other_flag : 0U);
}

std::string ReplyEncoder::encode(Reply reply) {
    auto flags = choose_start(reply);
    take_start(flags, last_, spare_);
    if (writer_->remembered_bytes() > max_remembered_bytes) {
        flags |= afresh_flag;
        *writer_ = Writer();
    }
    if (reply.sightings != last_.sightings) flags |= sightings_flag;
    if (differ(reply.gpus, last_.gpus)) flags |= gpus_flag;

    writer_->put(flags);
    writer_->put(reply.sequence);
    if ((flags & sightings_flag) != 0) writer_->put(reply.sightings);
    put_samples(*writer_, reply.samples, last_.samples);
    writer_->put_bytes(Writer::spelt(std::exchange(reply.new_sources, {})));
    if ((flags & gpus_flag) != 0) writer_->put_change(reply.gpus, last_.gpus);
    writer_->put_bytes(std::exchange(reply.profile, {}));
    writer_->put_bytes(std::exchange(reply.probe, {}));
    last_ = std::move(reply);
    return writer_->take();
}

ReplyDecoder::ReplyDecoder() : reader_(std::make_unique<Reader>()) {}
ReplyDecoder::~ReplyDecoder() = default;

Result<> ReplyDecoder::decode(std::string_view bytes) {
    reader_->start(bytes);
    const auto flags = reader_->take<unsigned>();
    take_start(flags, last_, spare_);
    if ((flags & afresh_flag) != 0) reader_->forget();
    reader_->get(last_.sequence);
    if ((flags & sightings_flag) != 0) {
        reader_->get(last_.sightings);
        thread_local std::uint64_t versions = 0;
        sightings_version_ = ++versions;
    }

    const auto count = std::min(reader_->take<std::size_t>(), bytes.size());
    last_.samples.resize(reader_->spend(count * sizeof(Process)) ? count : 0);
    if (bytes.size() > 4 * count) prefetch_samples(last_.samples);
    for (auto& sample : last_.samples) get_sample(*reader_, sample);
    reader_->read_spelt(reader_->take_view(), last_.new_sources);
    if ((flags & gpus_flag) != 0) reader_->get_change(last_.gpus);
    last_.profile = reader_->take_bytes();
    last_.probe = reader_->take_bytes();
    if (reader_->finished() && std::ranges::all_of(last_.samples, [](const RankSample& sample) {
            return sample.process != nullptr;
        }))
        return {};
    last_ = {};
    return damaged();
}

void ReplyDecoder::drop_sources() {
    decltype(last_.new_sources)().swap(last_.new_sources);
}

}  // namespace ranktop::wire
