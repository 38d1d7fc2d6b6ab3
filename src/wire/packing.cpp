#include "wire/packing.hpp"

#include <array>
#include <bit>

#include "base/breath.hpp"
#include "model/evidence_prefetch.hpp"
#include "wire/comm_fields.hpp"
#include "wire/fields.hpp"
#include "wire/number_rows.hpp"
#include "wire/shapes.hpp"
#include "wire/usage_fields.hpp"

namespace ranktop::wire {

RANKTOP_FIELDS(Rank, number, host, process, still_for, usage, comm)

namespace {

using Piece = VariableList::Piece;
using CommPointer = std::shared_ptr<const Comm>;

/// What ranks share stays as it is, and the numbers have its place in one of these.
using Tables = std::tuple<std::vector<SharedText>, std::vector<Stack>, std::vector<Boxed<Wait>>,
                          std::vector<Piece>, std::vector<VariableList>, std::vector<CommPointer>>;

template <typename Value>
concept AlwaysShared =
    std::same_as<Value, SharedText> || std::same_as<Value, Stack> || std::same_as<Value, Boxed<Wait>>;

/// A rank's own has its reply, its snapshot and a pool as holders.
constexpr int most_holders_of_own = 4;
constexpr std::size_t letters_in_number = 4;

/// Numbers take least room under their like in the rank before. So what varies in length has a lane of its
/// own, where it cannot shift the rest.
enum Lane : std::uint8_t { main_lane, usage_lane, variable_lane, text_lane, lane_count };

template <typename Value>
using ByLane = std::array<Value, lane_count>;

/// Such members take one bit. Those that come and go from rank to rank keep their place instead.
template <typename Value>
bool is_blank(const Value& value) {
    if constexpr (AlwaysShared<Value>) {
        return false;
    } else if constexpr (Nullable<Value>) {
        return !value;
    } else if constexpr (requires { value.empty(); }) {
        return value.empty();
    } else {
        return std::is_integral_v<Value> && value == Value();
    }
}

/// A vector's `push_back` is not inlined, and a large job's look has millions of numbers.
class Row {
public:
    void clear() { end_ = room_.data(); }
    [[gnu::always_inline]] void add(std::uint64_t number) {
        if (end_ == room_.data() + room_.size()) grow();
        *end_++ = number;
    }
    [[nodiscard]] std::span<const std::uint64_t> numbers() const { return {room_.data(), end_}; }

private:
    [[gnu::noinline]] void grow() {
        const auto size = room_.size();
        room_.resize(2 * size + 1);
        end_ = room_.data() + size;
    }

    std::vector<std::uint64_t> room_;
    std::uint64_t* end_ = nullptr;
};

class RankWriter {
public:
    explicit RankWriter(Tables& tables) : tables_(tables) {}

    /// Valid until the next call.
    const ByLane<Row>& write(const Rank& rank) {
        for (auto& row : lanes_) row.clear();
        put(rank);
        return lanes_;
    }

private:
    [[gnu::always_inline]] void put_number(std::uint64_t number) { row_->add(number); }

    /// Only those seen lately are recognised. Listing one twice costs less than finding it.
    template <typename Handle>
    void put_shared(const Handle& handle, const void* identity) {
        if (identity == nullptr) return put_number(0);
        auto& table = std::get<std::vector<Handle>>(tables_);
        auto& [known, number] =
            recent_[(std::hash<const void*>()(identity) * 0x9e3779b97f4a7c15) >> (64 - recent_bits)];
        if (std::exchange(known, identity) != identity) {
            table.push_back(handle);
            number = table.size();
        }
        put_number(number);
    }

    template <typename Value>
    void put(const Value& value) {
        if constexpr (AlwaysShared<Value>) {
            put_shared(value, value.identity());
        } else if constexpr (std::same_as<Value, double>) {
            // The low bytes of a round number are zero.
            put_number(std::byteswap(std::bit_cast<std::uint64_t>(value)));
        } else if constexpr (std::is_scalar_v<Value>) {
            put_number(static_cast<std::uint64_t>(value));
        } else if constexpr (Nullable<Value>) {
            put(*value);
        } else if constexpr (Record<Value>) {
            std::uint64_t given = 0;
            for_each_member([&](std::size_t index,
                                const auto& member) { given |= std::uint64_t{!is_blank(member)} << index; },
                            value);
            put_number(given);
            for_each_member(
                [&](std::size_t index, const auto& member) {
                    if ((given >> index & 1) != 0) put(member);
                },
                value);
        } else {
            put(value.size());
            for (const auto& item : value) put(item);
        }
    }

    void put(const std::shared_ptr<const Usage>& usage) {
        auto* outer = std::exchange(row_, &lanes_[usage_lane]);
        put(*usage);
        row_ = outer;
    }

    void put(Duration duration) { put(duration.count()); }

    void put(const std::string& text) {
        put(text.size());
        // The last letter counts least, so that names that are numbered in turn differ little.
        for (std::size_t first = 0; first < text.size(); first += letters_in_number) {
            std::uint64_t letters = 0;
            for (const unsigned char letter : std::string_view(text).substr(first, letters_in_number))
                letters = letters << 8 | letter;
            lanes_[text_lane].add(letters);
        }
    }

    void put(const Piece& piece) {
        const bool is_own = piece.holders() <= most_holders_of_own;
        put_shared(piece, is_own ? nullptr : piece.identity());
        if (is_own) put(*piece);
    }

    void put(const CommPointer& comm) {
        const bool is_own = comm.use_count() <= most_holders_of_own;
        put_shared(comm, is_own ? nullptr : comm.get());
        if (is_own) put<CommPointer>(comm);
    }

    void put(const VariableList& variables) {
        const bool is_own = variables.holders() <= most_holders_of_own;
        put(is_own ? variables.pieces().size() : 0);
        if (!is_own) return put_shared(variables, variables.identity());
        put_shared(variables.rest(), variables.rest().identity());
        auto* outer = std::exchange(row_, &lanes_[variable_lane]);
        for (const auto& piece : variables.pieces()) put(piece);
        row_ = outer;
    }

    static constexpr int recent_bits = 14;

    Tables& tables_;
    ByLane<Row> lanes_;
    Row* row_ = &lanes_[main_lane];
    std::vector<std::pair<const void*, std::size_t>> recent_{std::size_t{1} << recent_bits};
};

/// The numbers never leave the program, so nothing is checked.
class RankReader {
public:
    RankReader(const Tables& tables, ByLane<const std::uint64_t*> rows) : tables_(tables), at_(rows) {}

    template <typename Value>
    void get(Value& value) {
        if constexpr (AlwaysShared<Value>) {
            get_shared(value);
        } else if constexpr (std::same_as<Value, double>) {
            value = std::bit_cast<double>(std::byteswap(number()));
        } else if constexpr (std::is_scalar_v<Value>) {
            value = static_cast<Value>(number());
        } else if constexpr (Nullable<Value>) {
            get(reuse(value));
        } else if constexpr (Record<Value>) {
            const auto given = number();
            for_each_member(
                [&](std::size_t index, auto& member) {
                    if ((given >> index & 1) != 0) return get(member);
                    if (!is_blank(member)) member = {};
                },
                value);
        } else {
            value.resize(number());
            for (auto& item : value) get(item);
        }
    }

private:
    std::uint64_t number() { return *at_[lane_]++; }

    /// False for none, which leaves `handle` as it is.
    template <typename Handle>
    bool get_if_shared(Handle& handle) {
        const auto place = number();
        if (place == 0) return false;
        const auto& shared = std::get<std::vector<Handle>>(tables_)[place - 1];
        if (shared.identity() != handle.identity()) handle = shared;
        return true;
    }

    template <typename Handle>
    void get_shared(Handle& handle) {
        if (!get_if_shared(handle)) handle = {};
    }

    void get(std::shared_ptr<const Usage>& usage) {
        const auto outer = std::exchange(lane_, usage_lane);
        get<std::shared_ptr<const Usage>>(usage);
        lane_ = outer;
    }

    void get(Duration& duration) { duration = Duration(number()); }

    void get(std::string& text) {
        text.resize(number());
        for (std::size_t first = 0; first < text.size(); first += letters_in_number) {
            auto letters = *at_[text_lane]++;
            for (auto end = std::min(first + letters_in_number, text.size()); end > first; letters >>= 8)
                text[--end] = static_cast<char>(letters);
        }
    }

    void get(Piece& piece) {
        if (!get_if_shared(piece)) get(piece.reuse());
    }

    void get(CommPointer& comm) {
        const auto place = number();
        if (place == 0) return get<CommPointer>(comm);
        comm = std::get<std::vector<CommPointer>>(tables_)[place - 1];
    }

    void get(VariableList& variables) {
        const auto count = number();
        if (count == 0) return get_shared(variables);
        const auto pieces = variables.remake(count);
        VariableList rest;
        get_shared(rest);
        variables.set_rest(rest);
        const auto outer = std::exchange(lane_, variable_lane);
        for (auto& piece : pieces) get(piece);
        lane_ = outer;
    }

    const Tables& tables_;
    ByLane<const std::uint64_t*> at_;
    Lane lane_ = main_lane;
};

class RanksInRows final : public PackedRanks {
public:
    explicit RanksInRows(const std::vector<Rank>& ranks) {
        RankWriter writer(tables_);
        rank_numbers_.reserve(ranks.size());
        for (const auto& rank : ranks) {
            breathe();
            prefetch_evidence_after(rank, ranks);
            rank_numbers_.push_back(rank.number);
            const auto& rows = writer.write(rank);
            for (std::size_t lane = 0; lane < lane_count; ++lane) lanes_[lane].add(rows[lane].numbers());
        }
    }

    [[nodiscard]] std::size_t size() const override { return rank_numbers_.size(); }
    [[nodiscard]] int number_at(std::size_t index) const override { return rank_numbers_[index]; }
    void unpack(std::size_t index, Rank& rank) const override {
        ByLane<const std::uint64_t*> rows{};
        for (std::size_t lane = 0; lane < lane_count; ++lane) rows[lane] = lanes_[lane].at(index);
        RankReader(tables_, rows).get(rank);
    }

private:
    Tables tables_;
    std::vector<int> rank_numbers_;
    ByLane<NumberRows> lanes_;
};

}  // namespace

std::shared_ptr<const PackedRanks> pack(const std::vector<Rank>& ranks) {
    return std::make_shared<RanksInRows>(ranks);
}

}  // namespace ranktop::wire
