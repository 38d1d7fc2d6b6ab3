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

/// Encodes one agent's replies, each as its changes from the last. The decoder must see them all, in order.
class ReplyEncoder {
public:
    ReplyEncoder();
    ~ReplyEncoder();

    std::string encode(Reply reply);

private:
    std::unique_ptr<Writer> writer_;
    Reply last_;
};

class ReplyDecoder {
public:
    ReplyDecoder();
    ~ReplyDecoder();

    /// A process that has not changed keeps its pointer. After a failure the stream is lost.
    Result<> decode(std::string_view bytes);
    [[nodiscard]] const Reply& last() const { return last_; }

private:
    std::unique_ptr<Reader> reader_;
    Reply last_;
};

}  // namespace ranktop::wire
