#include "wire/reader.hpp"

namespace ranktop::wire {
namespace {

// A byte on the wire can stand for a long string, so memory is limited apart from the message's length.
constexpr std::size_t max_bytes_in_memory = std::size_t{256} << 20;

}  // namespace

void Reader::start(std::string_view bytes) {
    bytes_ = bytes;
    spent_bytes_ = 0;
}

void Reader::forget() {
    strings_.clear();
    frames_.clear();
    stacks_.clear();
    remembered_bytes_ = 0;
}

bool Reader::require(bool condition) {
    failed_ = failed_ || !condition;
    return !failed_;
}

bool Reader::spend(std::size_t bytes) {
    spent_bytes_ += bytes;
    return require(spent_bytes_ + remembered_bytes_ <= max_bytes_in_memory);
}

bool Reader::remember(std::size_t bytes) {
    remembered_bytes_ += bytes;
    return spend(0);
}

std::uint64_t Reader::get_number() {
    std::uint64_t number = 0;
    for (int shift = 0; require(shift < 64 && !bytes_.empty()); shift += 7) {
        const auto byte = static_cast<unsigned char>(bytes_.front());
        bytes_.remove_prefix(1);
        number |= std::uint64_t{byte & 0x7fU} << shift;
        if (byte < 0x80) return number;
    }
    return 0;
}

std::string Reader::take_bytes() {
    const auto size = get_number();
    if (!require(size <= bytes_.size())) return {};
    std::string bytes(bytes_.substr(0, size));
    bytes_.remove_prefix(size);
    return bytes;
}

void Reader::get(std::string& text) {
    if (const auto number = get_number(); number != 0) {
        if (require(number <= strings_.size()) && spend(strings_[number - 1].size()))
            text = strings_[number - 1];
        return;
    }
    const auto size = get_number();
    if (!require(size <= bytes_.size()) || !remember(sizeof(std::string) + size)) return;
    text = strings_.emplace_back(bytes_.substr(0, size));
    bytes_.remove_prefix(size);
}

std::optional<FrameRef> Reader::get_frame() {
    if (const auto number = get_number(); number != 0) {
        if (!require(number <= frames_.size())) return std::nullopt;
        return frames_[number - 1];
    }
    auto frame = take<Frame>();
    if (!remember(sizeof frame + frame.function.size() + frame.qualified_name.size() + frame.file.size() +
                  frame.library.size())) {
        return std::nullopt;
    }
    return frames_.emplace_back(std::move(frame));
}

void Reader::get(Stack& stack) {
    if (const auto number = get_number(); number != 0) {
        if (require(number <= stacks_.size())) stack = stacks_[number - 1];
        return;
    }
    std::vector<FrameRef> frames;
    for (auto count = get_number(); count > 0 && remember(sizeof(FrameRef)); --count) {
        if (auto frame = get_frame()) frames.push_back(std::move(*frame));
    }
    if (remember(sizeof(Stack))) stack = stacks_.emplace_back(std::move(frames));
}

}  // namespace ranktop::wire
