#include "wire/number_rows.hpp"

#include <algorithm>
#include <bit>
#include <utility>

// A row is its length, and then for each eight numbers a byte that marks those that differ, and their
// differences. The rows of a run lie side by side in one block.
namespace ranktop::wire {
namespace {

constexpr std::size_t rows_in_run = 32;
constexpr std::size_t block_size = std::size_t{60} << 10;
constexpr std::size_t longest_number = 10;

char* put_number(char* at, std::uint64_t number) {
    for (; number >= 0x80; number >>= 7) *at++ = static_cast<char>(number | 0x80);
    *at++ = static_cast<char>(number);
    return at;
}

std::uint64_t take_number(const char*& at) {
    std::uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
        const auto byte = static_cast<unsigned char>(*at++);
        number |= std::uint64_t{byte & 0x7fU} << shift;
        if (byte < 0x80) return number;
    }
}

}  // namespace

void NumberRows::add(std::span<const std::uint64_t> row) {
    const bool begins_run = count_++ % rows_in_run == 0;
    if (begins_run) last_added_.clear();
    if (last_added_.size() < row.size()) last_added_.resize(row.size());
    draft_.resize(std::max(draft_.size(), (row.size() + 1) * (longest_number + 1)));

    char* end = put_number(draft_.data(), row.size());
    for (std::size_t first = 0; first < row.size(); first += 8) {
        char* const marks = end++;
        unsigned differing = 0;
        for (std::size_t i = first; i < std::min(first + 8, row.size()); ++i) {
            const auto step = row[i] - std::exchange(last_added_[i], row[i]);
            if (step == 0) continue;
            differing |= 1U << (i - first);
            end = put_number(end, (step << 1) ^ (0 - (step >> 63)));
        }
        *marks = static_cast<char>(differing);
    }
    append({draft_.data(), end}, begins_run);
}

void NumberRows::append(std::string_view bytes, bool begins_run) {
    if (begins_run) runs_.push_back(blocks_.empty() ? nullptr : std::to_address(blocks_.back().end()));
    if (blocks_.empty() || blocks_.back().size() + bytes.size() > blocks_.back().capacity()) {
        const auto so_far = begins_run
                                ? std::string_view()
                                : std::string_view(runs_.back(), std::to_address(blocks_.back().end()));
        std::string block;
        block.reserve(std::max(block_size, 2 * (so_far.size() + bytes.size())));
        runs_.back() = blocks_.emplace_back(std::move(block.append(so_far))).data();
        next_index_ = 0;
    }
    blocks_.back() += bytes;
}

const std::uint64_t* NumberRows::at(std::size_t index) const {
    const auto run_begin = index - index % rows_in_run;
    if (next_index_ <= run_begin || next_index_ > index + 1) {
        next_index_ = run_begin;
        next_bytes_ = runs_[index / rows_in_run];
        std::ranges::fill(last_read_, 0);
    }
    for (; next_index_ <= index; ++next_index_) read_next();
    return last_read_.data();
}

void NumberRows::read_next() const {
    const char* at = next_bytes_;
    const auto size = take_number(at);
    if (last_read_.size() < size) last_read_.resize(size);
    for (std::size_t first = 0; first < size; first += 8) {
        for (unsigned differing = static_cast<unsigned char>(*at++); differing != 0;
             differing &= differing - 1) {
            const auto step = take_number(at);
            last_read_[first + std::countr_zero(differing)] += (step >> 1) ^ (0 - (step & 1));
        }
    }
    next_bytes_ = at;
}

}  // namespace ranktop::wire
