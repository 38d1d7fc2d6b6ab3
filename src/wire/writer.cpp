#include "wire/writer.hpp"

namespace ranktop::wire {

void Writer::put_number(std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) bytes_ += static_cast<char>(number | 0x80);
    bytes_ += static_cast<char>(number);
}

template <typename Value>
bool Writer::put_known(std::unordered_map<Value, std::size_t>& known, const Value& value) {
    const auto [entry, added] = known.try_emplace(value, known.size() + 1);
    put_number(added ? 0 : entry->second);
    if (added) remembered_bytes_ += sizeof(Frame);
    return !added;
}

void Writer::put_bytes(std::string_view bytes) {
    put_number(bytes.size());
    bytes_ += bytes;
}

void Writer::put(const std::string& text) {
    if (put_known(strings_, text)) return;
    put(text.size());
    bytes_ += text;
    remembered_bytes_ += text.size();
}

void Writer::put(const FrameRef& frame) {
    if (put_known(frames_, frame)) return;
    put(*frame);
    remembered_bytes_ +=
        frame->function.size() + frame->qualified_name.size() + frame->file.size() + frame->library.size();
}

void Writer::put(const Stack& stack) {
    if (put_known(stacks_, stack)) return;
    put(stack.frames().size());
    for (const auto& frame : stack.frames()) put(frame);
    remembered_bytes_ += stack.frames().size_bytes();
}

}  // namespace ranktop::wire
