#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "wire/messages.hpp"

namespace ranktop::wire {

class Reader;
class Writer;

std::string encode(const Request& request);
Result<Request> decode_request(std::string_view bytes);

std::string encode(const HostIdentity& identity);
Result<HostIdentity> decode_identity(std::string_view bytes);

/// What an earlier reply said of a host's ranks and GPUs.
struct Readings {
    std::vector<RankSample> samples;
    std::shared_ptr<const HostGpus> gpus;
};

/// Encodes one agent's replies, each as its changes from the last. The decoder must see them all, in order.
class ReplyEncoder {
public:
    ReplyEncoder();
    ~ReplyEncoder();

    std::string encode(Reply reply);

private:
    unsigned choose_start(const Reply& reply);

    std::unique_ptr<Writer> writer_;
    Reply last_;
    Readings spare_;
    std::vector<RankSample> last_plain_;
    bool plain_moves_ = false;
};

class ReplyDecoder {
public:
    ReplyDecoder();
    ~ReplyDecoder();

    /// A process that has not changed keeps its pointer. After a failure the stream is lost.
    Result<> decode(std::string_view bytes);
    [[nodiscard]] const Reply& last() const { return last_; }
    /// Changes with the sightings, and is no other decoder's.
    [[nodiscard]] std::uint64_t sightings_version() const { return sightings_version_; }
    /// Frees the last reply's source lines, which every host sends alike.
    void drop_sources();

private:
    std::unique_ptr<Reader> reader_;
    Reply last_;
    Readings spare_;
    std::uint64_t sightings_version_ = 0;
};

}  // namespace ranktop::wire
