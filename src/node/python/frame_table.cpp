#include "node/python/frame_table.hpp"

#include <ranges>

#include "node/python/line_table.hpp"

namespace ranktop::python {
namespace {

constexpr std::size_t max_bytes = std::size_t{4} << 20;
constexpr std::size_t overhead = 256;  // Of one entry or frame, roughly.

std::size_t text_size(const Code& code) {
    return overhead + code.name.size() + code.qualified_name.size() + code.file.size();
}

}  // namespace

std::size_t FrameTable::SameContent::operator()(const Code* code) const {
    // It is taken for every frame of every sample, so of the long texts only the sizes count.
    return std::hash<std::string>{}(code->name) + (code->file.size() << 40) +
           (code->line_table.size() << 20) + code->first_line;
}

Stack FrameTable::stack_of(Trace& trace) {
    const std::scoped_lock lock(mutex_);
    if (bytes_ > max_bytes) {
        entries_.clear();
        bytes_ = 0;
    }
    std::vector<FrameRef> frames;
    frames.reserve(trace.calls.size());
    for (const auto& call : std::views::reverse(trace.calls)) {
        auto& code = trace.codes.at(call.code).code;
        Entry& entry = entry_for(code);
        code = entry.code;
        frames.push_back(frame_at(entry, call.offset));
    }
    return Stack(std::move(frames));
}

FrameTable::Entry& FrameTable::entry_for(const std::shared_ptr<const Code>& code) {
    const auto [place, is_new] = entries_.try_emplace(code.get());
    if (is_new) {
        place->second.code = code;
        bytes_ += text_size(*code) + code->line_table.size();
    }
    return place->second;
}

const FrameRef& FrameTable::frame_at(Entry& entry, int offset) {
    if (const auto known = entry.frames.find(offset); known != entry.frames.end()) return known->second;
    const Code& code = *entry.code;
    bytes_ += text_size(code);
    Frame frame{.function = code.name,
                .qualified_name = code.qualified_name == code.name ? "" : code.qualified_name,
                .file = code.file,
                .line = line_at(code.minor, code.line_table, code.first_line, offset)};
    return entry.frames.emplace(offset, std::move(frame)).first->second;
}

}  // namespace ranktop::python
