#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "model/profile_batch.hpp"

namespace ranktop::wire {

class Reader;
class Writer;

std::string encode(const ProfileOrder& order);
Result<ProfileOrder> decode_profile_order(std::string_view bytes);

/// Encodes one agent's batches, spelling out each stack once. The decoder must see them all, in order.
class BatchEncoder {
public:
    BatchEncoder();
    ~BatchEncoder();

    std::string encode(const ProfileBatch& batch);

private:
    std::unique_ptr<Writer> writer_;
};

/// It can go on with the first batch of another encoder, as when a host's agent was started again.
class BatchDecoder {
public:
    BatchDecoder();
    ~BatchDecoder();

    Result<ProfileBatch> decode(std::string_view bytes);

private:
    std::unique_ptr<Reader> reader_;
};

}  // namespace ranktop::wire
