#include "wire/reader.hpp"

#include <algorithm>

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

/// Of frames that are given by their numbers, with those that have none in `others`.
Stack make_stack(std::u16string_view numbers, std::span<const FrameRef> others, const CommonFrames& common) {
    std::vector<FrameRef> frames;
    frames.reserve(numbers.size());
    auto other = others.begin();
    for (const auto number : numbers)
        frames.push_back(number == NumberedFrame::unnumbered ? *other++ : common[number]);
    return Stack(std::move(frames));
}

}  // namespace

void Reader::start(std::string_view bytes) {
    bytes_ = failed_ ? std::string_view() : bytes;
    spent_bytes_ = 0;
    // A long message refers to much of them, and thousands of other hosts have been read since the last.
    if (bytes.size() < frames_.size()) return;
    frames_.prefetch();
    stacks_.prefetch();
    pieces_.prefetch();
}

void Reader::forget() {
    strings_ = {};
    frames_ = {};
    stacks_ = {};
    pieces_ = {};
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
        return require(number <= strings_.size()) ? strings_.at(number - 1) : none;
    const auto text = take_view();
    remembered_bytes_ += 2 * sizeof(std::string) + text.size();
    if (!spend(0)) return none;
    const auto make = [&] { return SharedText(text); };
    const auto is_it = [&](const SharedText& known) { return known.view() == text; };
    strings_.put(strings_.size(),
                 text.size() > max_pooled_bytes
                     ? make()
                     : pools().texts.intern(std::hash<std::string_view>()(text), is_it, make));
    return strings_.at(strings_.size() - 1);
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
    get_spelt(wait, pools().waits);
    if (wait) spend(sizeof(Wait));
}

bool Reader::get_slot(auto& table, std::size_t& slot, const auto& read) {
    const auto number = get_number();
    slot = number / 2;
    if (number % 2 == 0) return require(slot < table.size());
    auto value = read();
    if (!require(slot <= table.size())) return false;
    if (slot < table.size()) remembered_bytes_ -= size_of(table.at(slot));
    table.put(slot, std::move(value));
    remembered_bytes_ += size_of(table.at(slot));
    return spend(0);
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

Stack Reader::read_stack() {
    const auto count = get_count();
    if (!spend(count * sizeof(FrameRef))) return {};
    auto& numbers = pools().frame_numbers;
    numbers.resize(count);
    std::vector<FrameRef> others;
    std::size_t hash = 0;
    for (std::size_t slot = 0; auto& number : numbers) {
        if (!get_slot(frames_, slot, [this] { return read_frame(); })) return {};
        number = frames_.number_at(slot);
        if (number == NumberedFrame::unnumbered)
            hash = mix(hash, others.emplace_back(frames_.at(slot)).hash());
    }
    const auto make = [&] {
        return NumberedStack{numbers, make_stack(numbers, others, pools().common_frames)};
    };
    if (count * sizeof(FrameRef) > max_pooled_bytes) return make().stack;
    const auto is_it = [&](const NumberedStack& known) {
        return std::ranges::equal(known.numbers, numbers) && (others.empty() || known.stack == make().stack);
    };
    return pools().stacks.intern(mix(hash, std::hash<std::u16string>()(numbers)), is_it, make).stack;
}

void Reader::get(Stack& stack) {
    if (std::size_t slot = 0; get_slot(stacks_, slot, [this] { return read_stack(); }))
        stack = stacks_.at(slot);
}

void Reader::read_piece(Piece& piece, Pool<Spelt<Piece>>& pool) {
    get_spelt(piece, pool);
    require(piece && !piece->empty() && piece->size() <= most_variables_in_piece);
}

void Reader::get_steady_piece(Piece& piece) {
    const auto read = [this] {
        Piece fresh;
        read_piece(fresh, pools().steady_variables);
        return fresh;
    };
    std::size_t slot = 0;
    if (get_slot(pieces_, slot, read) && piece.identity() != pieces_.at(slot).identity())
        piece = pieces_.at(slot);
}

VariableList Reader::get_shared_variables(std::size_t count) {
    if (count == 0) return {};
    std::vector<Piece> pieces(count);
    std::size_t hash = 0;
    for (auto& piece : pieces) {
        get_steady_piece(piece);
        if (failed_) return {};
        hash = mix(hash, std::hash<const void*>()(piece.identity()));
    }
    const auto is_it = [&](const VariableList& known) {
        return std::ranges::equal(known.pieces(), pieces, {}, &Piece::identity, &Piece::identity);
    };
    return pools().variable_lists.intern(hash, is_it, [&] { return VariableList(std::move(pieces), {}); });
}

void Reader::get(VariableList& variables) {
    const auto own = get_count();
    const auto shared = get_count();
    // Whoever goes through the list pays for every variable, shared or not.
    if (!spend((own + shared) * sizeof(Variable))) return variables.clear();
    if (own == 0) {
        variables = get_shared_variables(shared);
        return;
    }
    for (auto& piece : variables.remake(own)) {
        take<bool>() ? read_piece(piece, pools().loose_variables) : get_steady_piece(piece);
        if (failed_) break;
    }
    variables.set_rest(get_shared_variables(shared));
    if (failed_) variables.clear();
}

}  // namespace ranktop::wire
