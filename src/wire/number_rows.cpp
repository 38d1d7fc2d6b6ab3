#include "wire/number_rows.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "model/prefetch.hpp"

// A row is its length, and then for each 64 numbers a bit that marks each one that differs, and their
// differences.
namespace ranktop::wire {
namespace {

constexpr std::size_t rows_in_run = 32;
constexpr std::size_t longest_number = 10;
constexpr std::size_t marks_in_word = 64;

/// Of the marks for the numbers from `first` on, in a row of `size`.
std::size_t mark_count(std::size_t first, std::size_t size) {
    return std::min(size - first, marks_in_word);
}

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
    if (count_++ % rows_in_run == 0) {
        last_added_.clear();
        if (count_ > 1) full_runs_.push_back(last_run_);
        last_run_.clear();
    }
    if (last_added_.size() < row.size()) last_added_.resize(row.size());
    draft_.resize(std::max(draft_.size(), (row.size() + 1) * (longest_number + 1)));

    char* end = put_number(draft_.data(), row.size());
    for (std::size_t first = 0; first < row.size(); first += marks_in_word) {
        // Which numbers differ cannot be foreseen, so they are found without a branch.
        const auto count = mark_count(first, row.size());
        std::uint64_t differing = 0;
        for (auto i = first + count; i-- > first;)
            differing = differing * 2 + static_cast<std::uint64_t>(row[i] != last_added_[i]);
        for (std::size_t bit = 0; bit < count; bit += 8) *end++ = static_cast<char>(differing >> bit);
        for (; differing != 0; differing &= differing - 1) {
            const auto i = first + std::countr_zero(differing);
            const auto step = row[i] - std::exchange(last_added_[i], row[i]);
            end = put_number(end, (step << 1) ^ (0 - (step >> 63)));
        }
    }
    last_run_.append(draft_.data(), end);
}

const std::uint64_t* NumberRows::at(std::size_t index) const {
    const auto run_begin = index - index % rows_in_run;
    if (next_index_ <= run_begin || next_index_ > index + 1) {
        next_index_ = run_begin;
        next_offset_ = 0;
        std::ranges::fill(last_read_, 0);
        if (const auto next = index / rows_in_run + 1; next < full_runs_.size())
            prefetch(full_runs_[next].data(), full_runs_[next].size());
    }
    for (; next_index_ <= index; ++next_index_) read_next();
    return last_read_.data();
}

void NumberRows::read_next() const {
    const auto index = next_index_ / rows_in_run;
    const char* run = (index < full_runs_.size() ? full_runs_[index] : last_run_).data();
    const char* at = run + next_offset_;
    const auto size = take_number(at);
    if (last_read_.size() < size) last_read_.resize(size);
    std::uint64_t* numbers = last_read_.data();
    for (std::size_t first = 0; first < size; first += marks_in_word) {
        std::uint64_t differing = 0;
        for (std::size_t bit = 0; bit < mark_count(first, size); bit += 8)
            differing |= std::uint64_t{static_cast<unsigned char>(*at++)} << bit;
        for (; differing != 0; differing &= differing - 1) {
            const auto step = take_number(at);
            numbers[first + std::countr_zero(differing)] += (step >> 1) ^ (0 - (step & 1));
        }
    }
    next_offset_ = at - run;
}

}  // namespace ranktop::wire
