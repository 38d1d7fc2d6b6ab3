#include "simulator/stencil.hpp"

#include <bit>
#include <ranges>
#include <span>

#include <fmt/core.h>

#include "simulator/plan.hpp"
#include "wire/writer.hpp"

namespace ranktop::simulator {
namespace {

/// In exactly these bytes, which a reader takes as it does the shortest form.
void write_number(std::span<char> bytes, std::uint64_t number) {
    for (auto& byte : bytes) byte = static_cast<char>(std::exchange(number, number >> 7) | 0x80);
    bytes.back() = static_cast<char>(bytes.back() & 0x7f);
}

void write_digits(std::span<char> bytes, int number) {
    for (auto& byte : std::views::reverse(bytes))
        byte = static_cast<char>('0' + std::exchange(number, number / 10) % 10);
}

}  // namespace

int rank_mark(int place) {
    return 0x5a3c7155 + place;
}

std::string rank_text_mark(int place) {
    return fmt::format("@rank{}@", place);
}

Stencil::Stencil(std::string message) : message_(std::move(message)) {
    const auto find_all = [&](const std::string& mark, Form form, int place) {
        for (auto at = message_.find(mark); at != std::string::npos;
             at = message_.find(mark, at + mark.size()))
            gaps_.push_back({at, mark.size(), form, place});
    };
    for (int place = -1; place < ranks_per_host; ++place) {
        find_all(wire::Writer::spelt(rank_mark(place)), Form::integer, place);
        find_all(wire::Writer::spelt(static_cast<double>(rank_mark(place))), Form::real, place);
        find_all(rank_text_mark(place), Form::text, place);
    }
}

const std::string& Stencil::filled(int first_rank, int size) {
    for (const auto& [at, length, form, place] : gaps_) {
        const auto bytes = std::span(message_).subspan(at, length);
        const int rank = (first_rank + place + size) % size;
        if (form == Form::text) {
            write_digits(bytes, rank);
        } else {
            write_number(bytes,
                         form == Form::real ? std::bit_cast<std::uint64_t>(static_cast<double>(rank)) : rank);
        }
    }
    return message_;
}

}  // namespace ranktop::simulator
