#include "wire/packing.hpp"

#include <bit>

#include "base/breath.hpp"
#include "model/prefetch.hpp"
#include "wire/comm_fields.hpp"
#include "wire/fields.hpp"
#include "wire/shapes.hpp"
#include "wire/usage_fields.hpp"

namespace ranktop::wire {

RANKTOP_FIELDS(Rank, number, host, process, still_for, usage, comm)

namespace {

using Piece = VariableList::Piece;
using CommPointer = std::shared_ptr<const Comm>;

/// What ranks share stays as it is, and the bytes have its place in one of these.
using Tables = std::tuple<std::vector<SharedText>, std::vector<Stack>, std::vector<Boxed<Wait>>,
                          std::vector<Piece>, std::vector<VariableList>, std::vector<CommPointer>>;

template <typename Value>
concept AlwaysShared =
    std::same_as<Value, SharedText> || std::same_as<Value, Stack> || std::same_as<Value, Boxed<Wait>>;

/// A rank's own has its reply, its snapshot and a pool as holders.
constexpr int most_holders_of_own = 4;
constexpr std::size_t block_size = std::size_t{60} << 10;

/// What a far rank points to, and what that points to for a near one.
void prefetch_evidence(const Rank& far, const Rank& near) {
    prefetch(far.usage.get());
    for (const auto& thread : far.process->threads) __builtin_prefetch(thread.variables.identity());
    if (!near.process->threads.empty()) {
        const auto pieces = near.process->threads.front().variables.pieces();
        prefetch(pieces.data(), pieces.size());
    }
    if (!near.usage) return;
    prefetch(near.usage->gpus.data(), near.usage->gpus.size());
    prefetch(near.usage->processes.data(), near.usage->processes.size());
}

/// Such members take one bit.
template <typename Value>
bool is_blank(const Value& value) {
    if constexpr (Nullable<Value>) {
        return !value;
    } else if constexpr (requires { value.empty(); }) {
        return value.empty();
    } else {
        return std::is_integral_v<Value> && value == Value();
    }
}

class RankWriter {
public:
    explicit RankWriter(Tables& tables) : tables_(tables) {}

    /// Valid until the next call.
    std::string_view write(const Rank& rank) {
        size_ = 0;
        put(rank.number);
        put(rank);
        return {bytes_.data(), size_};
    }

private:
    char* room_for(std::size_t count) {
        if (size_ + count > bytes_.size()) bytes_.resize(2 * (size_ + count));
        return bytes_.data() + size_;
    }

    void put_number(std::uint64_t number) {
        char* const start = room_for(10);
        char* at = start;
        for (; number >= 0x80; number >>= 7) *at++ = static_cast<char>(number | 0x80);
        *at++ = static_cast<char>(number);
        size_ += at - start;
    }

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

    void put(Duration duration) { put(duration.count()); }

    void put(const std::string& text) {
        put(text.size());
        size_ += text.copy(room_for(text.size()), text.size());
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
        for (const auto& piece : variables.pieces()) put(piece);
        put_shared(variables.rest(), variables.rest().identity());
    }

    static constexpr int recent_bits = 14;

    Tables& tables_;
    std::string bytes_;
    std::size_t size_ = 0;
    std::vector<std::pair<const void*, std::size_t>> recent_{std::size_t{1} << recent_bits};
};

/// The bytes never leave the program, so nothing is checked.
class RankReader {
public:
    RankReader(const Tables& tables, const char* bytes) : tables_(tables), at_(bytes) {}

    template <typename Value>
    void get(Value& value) {
        if constexpr (AlwaysShared<Value>) {
            get_shared(value);
        } else if constexpr (std::same_as<Value, double>) {
            value = std::bit_cast<double>(std::byteswap(number()));
        } else if constexpr (std::is_scalar_v<Value>) {
            value = static_cast<Value>(number());
        } else if constexpr (Nullable<Value>) {
            make_room(value);
            get(own(value));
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

    std::uint64_t number() {
        std::uint64_t number = 0;
        for (int shift = 0;; shift += 7) {
            const auto byte = static_cast<unsigned char>(*at_++);
            number |= std::uint64_t{byte & 0x7fU} << shift;
            if (byte < 0x80) return number;
        }
    }

private:
    template <typename Value>
    static void make_room(std::shared_ptr<const Value>& value) {
        if (value.use_count() != 1) value = std::make_shared<Value>();
    }

    template <typename Maybe>
    static void make_room(Maybe& value) {
        if (!value) value = typename Maybe::value_type();
    }

    template <typename Handle>
    void get_shared(Handle& handle) {
        const auto place = number();
        if (place == 0) {
            handle = {};
        } else if (const auto& shared = std::get<std::vector<Handle>>(tables_)[place - 1];
                   shared.identity() != handle.identity()) {
            handle = shared;
        }
    }

    void get(Duration& duration) { duration = Duration(number()); }

    void get(std::string& text) {
        const auto size = number();
        text.assign(std::exchange(at_, at_ + size), size);
    }

    void get(Piece& piece) {
        get_shared(piece);
        if (piece) return;
        std::vector<Variable> variables;
        get(variables);
        piece = Piece(std::in_place, std::move(variables));
    }

    void get(CommPointer& comm) {
        const auto place = number();
        if (place == 0) return get<CommPointer>(comm);
        comm = std::get<std::vector<CommPointer>>(tables_)[place - 1];
    }

    void get(VariableList& variables) {
        std::vector<Piece> pieces;
        get(pieces);
        if (pieces.empty()) return get_shared(variables);
        VariableList rest;
        get_shared(rest);
        variables = VariableList(std::move(pieces), std::move(rest));
    }

    const Tables& tables_;
    const char* at_;
};

class RanksInBytes final : public PackedRanks {
public:
    explicit RanksInBytes(const std::vector<Rank>& ranks) {
        RankWriter writer(tables_);
        starts_.reserve(ranks.size());
        for (const auto& rank : ranks) {
            breathe();
            prefetch_after(rank, ranks);
            if (&rank + 4 <= &ranks.back()) prefetch_evidence((&rank)[4], (&rank)[2]);
            const auto bytes = writer.write(rank);
            if (blocks_.empty() || blocks_.back().size() + bytes.size() > blocks_.back().capacity())
                blocks_.emplace_back().reserve(std::max(block_size, bytes.size()));
            auto& block = blocks_.back();
            starts_.push_back(block.data() + block.size());
            block += bytes;
        }
    }

    [[nodiscard]] std::size_t size() const override { return starts_.size(); }

    [[nodiscard]] int number_at(std::size_t index) const override {
        return static_cast<int>(RankReader(tables_, starts_[index]).number());
    }

    void unpack(std::size_t index, Rank& rank) const override {
        RankReader reader(tables_, starts_[index]);
        reader.number();
        reader.get(rank);
    }

private:
    Tables tables_;
    std::vector<std::string> blocks_;  ///< None grows, so none moves its bytes.
    std::vector<const char*> starts_;
};

}  // namespace

std::shared_ptr<const PackedRanks> pack(const std::vector<Rank>& ranks) {
    return std::make_shared<RanksInBytes>(ranks);
}

}  // namespace ranktop::wire
