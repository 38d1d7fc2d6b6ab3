#include "wire/reader.hpp"

#include <algorithm>

#include "model/prefetch.hpp"
#include "wire/remembered.hpp"

namespace ranktop::wire {
namespace {

using Piece = VariableList::Piece;

// A byte on the wire can stand for a long string, so memory is limited apart from the message's length.
constexpr std::size_t max_bytes_in_memory = std::size_t{256} << 20;

std::size_t mix(std::size_t hash, std::size_t more) {
    hash = (hash ^ more) * 0x9e3779b97f4a7c15;
    return hash ^ (hash >> 32);
}

/// In small steps, as there is a table for each of thousands of hosts.
template <typename Value>
const Value& append(std::vector<Value>& table, Value value) {
    if (table.size() == table.capacity())
        table.reserve(table.size() + std::max<std::size_t>(table.size() / 8, 16));
    return table.emplace_back(std::move(value));
}

}  // namespace

void Reader::start(std::string_view bytes) {
    bytes_ = failed_ ? std::string_view() : bytes;
    spent_bytes_ = 0;
    // A long message refers to much of them, and thousands of other hosts have been read since the last.
    if (bytes.size() < frames_.size()) return;
    frames_.prefetch();
    prefetch(stacks_.data(), stacks_.size());
    prefetch(pieces_.data(), pieces_.size());
}

void Reader::forget() {
    strings_.clear();
    frames_ = {};
    stacks_.clear();
    pieces_.clear();
    remembered_bytes_ = 0;
}

Pools& Reader::pools() {
    if (!pools_) pools_ = Pools::join();
    return *pools_;
}

bool Reader::spend(std::size_t bytes) {
    spent_bytes_ += bytes;
    return require(spent_bytes_ + remembered_bytes_ <= max_bytes_in_memory);
}

std::uint64_t Reader::get_long_number() {
    std::uint64_t number = 0;
    const auto most = std::min<std::size_t>(bytes_.size(), 10);
    for (std::size_t i = 0; i < most; ++i) {
        const auto byte = static_cast<unsigned char>(bytes_[i]);
        number |= std::uint64_t{byte & 0x7fU} << (7 * i);
        if (byte >= 0x80) continue;
        bytes_.remove_prefix(i + 1);
        return number;
    }
    require(false);
    return 0;
}

std::size_t Reader::get_count() {
    const auto count = get_number();
    return require(count <= bytes_.size()) ? count : 0;
}

std::string_view Reader::take_view() {
    const auto size = get_count();
    const auto bytes = bytes_.substr(0, size);
    bytes_.remove_prefix(size);
    return bytes;
}

const SharedText& Reader::get_text() {
    static const SharedText none;
    if (const auto number = get_number(); number != 0)
        return require(number <= strings_.size()) ? strings_[number - 1] : none;
    const auto text = take_view();
    remembered_bytes_ += 2 * sizeof(std::string) + text.size();
    if (!spend(0)) return none;
    if (text.size() > max_pooled_bytes) return append(strings_, SharedText(text));
    return append(strings_, pools().texts.intern(
                                std::hash<std::string_view>()(text),
                                [&](const SharedText& known) { return known.view() == text; },
                                [&] { return SharedText(text); }));
}

void Reader::get(std::string& text) {
    const auto found = is_spelt_out_ ? take_view() : get_text().view();
    if (spend(found.size())) text = found;
}

void Reader::get(SharedText& text) {
    text = get_text();
    spend(text.size());  // Whoever shows it makes a copy.
}

void Reader::get(Boxed<Wait>& wait) {
    wait = take_spelt<Wait>(pools().waits, [](Wait read) { return Boxed(std::move(read)); });
    if (wait) spend(sizeof(Wait));
}

template <typename Value>
const Value* Reader::get_remembered(std::vector<Value>& table, const auto& read) {
    const auto number = get_number();
    const auto slot = number / 2;
    if (number % 2 == 0) return require(slot < table.size()) ? &table[slot] : nullptr;
    auto value = read();
    if (!require(slot <= table.size())) return nullptr;
    remembered_bytes_ += size_of(value);
    if (slot < table.size()) remembered_bytes_ -= size_of(table[slot]);
    spend(0);
    return slot == table.size() ? &append(table, std::move(value)) : &(table[slot] = std::move(value));
}

NumberedFrame Reader::read_frame() {
    const auto kind = take<FrameKind>();
    const auto function = take_view();
    const auto qualified_name = take_view();
    const auto file = take<SharedText>();
    const auto line = take<std::optional<int>>();
    const auto library = take<SharedText>();
    const auto offset = take<std::optional<std::uint64_t>>();
    const auto make = [&] {
        return FrameRef(
            Frame{kind, std::string(function), std::string(qualified_name), file, line, library, offset});
    };
    if (function.size() + qualified_name.size() + file.size() + library.size() > max_pooled_bytes)
        return {make()};
    const auto is_it = [&](const NumberedFrame& pooled) {
        const auto& known = pooled.frame;
        return known->line == line && known->function == function && known->kind == kind &&
               known->qualified_name == qualified_name && file == known->file && library == known->library &&
               known->offset == offset;
    };
    const auto hash = mix(mix(std::hash<std::string_view>()(function), line.value_or(0)), file.size());
    return pools().frames.intern(hash, is_it, [&] { return pools().common_frames.add(make()); });
}

const FrameRef* Reader::get_frame(const CommonFrames& common) {
    const auto number = get_number();
    const auto slot = number / 2;
    if (number % 2 == 0) return require(slot < frames_.size()) ? &frames_.at(slot, common) : nullptr;
    auto read = read_frame();
    if (!require(slot <= frames_.size())) return nullptr;
    remembered_bytes_ += size_of(read.frame);
    if (slot < frames_.size()) remembered_bytes_ -= size_of(frames_.at(slot, common));
    spend(0);
    frames_.put(slot, std::move(read));
    return &frames_.at(slot, common);
}

Stack Reader::read_stack() {
    std::vector<FrameRef> frames;
    const auto count = get_count();
    if (!spend(count * sizeof(FrameRef))) return {};
    frames.reserve(count);
    const auto& common = pools().common_frames;
    std::size_t hash = 0;
    while (frames.size() < count) {
        const auto* frame = get_frame(common);
        if (frame == nullptr) return {};
        hash = mix(hash, frames.emplace_back(*frame).hash());
    }
    const auto make = [&] { return Stack(std::move(frames)); };
    if (count * sizeof(FrameRef) > max_pooled_bytes) return make();
    return pools().stacks.intern(
        hash, [&](const Stack& known) { return std::ranges::equal(known.frames(), frames); }, make);
}

void Reader::get(Stack& stack) {
    if (const auto* found = get_remembered(stacks_, [this] { return read_stack(); })) stack = *found;
}

Piece Reader::read_piece(Pool<Spelt<Piece>>& pool) {
    auto piece = take_spelt<std::vector<Variable>>(
        pool, [](std::vector<Variable> variables) { return Piece(std::in_place, std::move(variables)); });
    return require(piece && !piece->empty() && piece->size() <= most_variables_in_piece) ? piece : Piece();
}

Piece Reader::get_steady_piece() {
    const auto* piece = get_remembered(pieces_, [this] { return read_piece(pools().steady_variables); });
    return piece == nullptr ? Piece() : *piece;
}

VariableList Reader::get_shared_variables(std::size_t count) {
    if (count == 0) return {};
    std::vector<Piece> pieces;
    pieces.reserve(count);
    std::size_t hash = 0;
    while (pieces.size() < count && !failed_)
        hash = mix(hash, std::hash<const void*>()(pieces.emplace_back(get_steady_piece()).identity()));
    if (failed_) return {};
    const auto is_it = [&](const VariableList& known) {
        return std::ranges::equal(known.pieces(), pieces, {}, &Piece::identity, &Piece::identity);
    };
    return pools().variable_lists.intern(hash, is_it, [&] { return VariableList(std::move(pieces), {}); });
}

void Reader::get(VariableList& variables) {
    variables.clear();
    const auto own = get_count();
    const auto shared = get_count();
    // Whoever goes through the list pays for every variable, shared or not.
    if (!spend((own + shared) * sizeof(Variable))) return;
    std::vector<Piece> pieces;
    pieces.reserve(own);
    while (pieces.size() < own && !failed_)
        pieces.push_back(take<bool>() ? read_piece(pools().loose_variables) : get_steady_piece());
    auto rest = get_shared_variables(shared);
    if (!failed_) variables = VariableList(std::move(pieces), std::move(rest));
}

}  // namespace ranktop::wire
