#pragma once

#include "wire/reader.hpp"
#include "wire/writer.hpp"

// For a message that refers to none before it.
namespace ranktop::wire {

inline std::unexpected<Error> damaged() {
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

}  // namespace ranktop::wire
