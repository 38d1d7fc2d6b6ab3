#include "store/value_reader.hpp"

#include <span>

namespace ranktop::store {
namespace {

std::size_t room_for(std::size_t ranks) {
    constexpr std::size_t for_any_job = std::size_t{1} << 30;
    constexpr std::size_t for_each_rank = 4096;
    return for_any_job + (std::min<std::size_t>(ranks, 1 << 20) * for_each_rank);
}

}  // namespace

bool ValueReader::begin_line(JsonValue line) {
    most_bytes_ = std::max(most_bytes_, room_for(line["ranks"].items().size()));
    // The tables last for the whole segment, so they count against every line of it.
    charged_ = table_bytes_;
    for (const auto json : line["frames"].items()) {
        Frame frame;
        if (!charge(sizeof(frame)) || !read_record(json, frame)) return false;
        frames_.emplace_back(std::move(frame));
    }
    for (const auto json : line["stacks"].items()) {
        if (!add_stack(json)) return false;
    }
    for (const auto json : line["variables"].items()) {
        Variable variable;
        if (!charge(sizeof(variable)) || !read(json["from"], variable) || !read_record(json, variable))
            return false;
        variables_.push_back(std::move(variable));
    }
    table_bytes_ = charged_;
    return true;
}

bool ValueReader::add_stack(JsonValue json) {
    Stack base;
    if (!read(json["from"], base)) return false;
    const auto kept = json["keep"].natural().value_or(0);
    const auto added = json["frames"].items();
    if (kept > base.frames().size() || !charge((kept + added.size() + 1) * sizeof(FrameRef))) return false;
    std::vector<FrameRef> frames;
    frames.reserve(kept + added.size());
    std::ranges::copy(base.frames().first(kept), std::back_inserter(frames));
    for (const auto number : added) {
        const auto index = number.natural().value_or(frames_.size());
        if (index >= frames_.size()) return false;
        frames.push_back(frames_[index]);
    }
    stacks_.emplace_back(std::move(frames));
    return true;
}

bool ValueReader::read_variables(JsonValue json, VariableList& variables) {
    constexpr std::size_t piece_size = 8;
    const auto items = json.items();
    if (json.kind() != JsonValue::Kind::array || !charge(items.size())) return false;
    std::vector<VariableList::Piece> pieces;
    std::vector<std::size_t> numbers;
    for (std::size_t start = 0; start < items.size(); start += piece_size) {
        const auto part = std::span(items).subspan(start, std::min(piece_size, items.size() - start));
        numbers.clear();
        for (const auto item : part) numbers.push_back(item.natural().value_or(variables_.size()));
        auto known = pieces_.find(numbers);
        if (known == pieces_.end()) {
            std::vector<Variable> made(part.size());
            for (std::size_t i = 0; i < part.size(); ++i) {
                if (!charge(sizeof(Variable)) || !read(part[i], made[i])) return false;
            }
            if (pieces_.size() == most_pieces) pieces_.clear();
            known = pieces_.try_emplace(numbers, std::in_place, std::move(made)).first;
        }
        pieces.push_back(known->second);
    }
    variables = VariableList(std::move(pieces), {});
    return true;
}

}  // namespace ranktop::store
