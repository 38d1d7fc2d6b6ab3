#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "node/target/memory.hpp"
#include "target.hpp"

// A process as a fuzzer's input: where a reader starts, then the blocks of memory that it once needed.
namespace ranktop::fuzz {

using target::Address;
using Roots = std::array<Address, 12>;

struct Block {
    static constexpr std::size_t size = 256;

    Address address;
    std::array<std::uint64_t, size / 8> words;
};

/// The rest of a page that has a block is zeros, and no other page can be read.
class MemoryImage final : public target::Memory {
public:
    explicit MemoryImage(std::string_view input) {
        input.copy(reinterpret_cast<char*>(roots_.data()), sizeof roots_);
        input.remove_prefix(std::min(input.size(), sizeof roots_));
        blocks_.resize(input.size() / sizeof(Block));
        if (!blocks_.empty()) std::memcpy(blocks_.data(), input.data(), blocks_.size() * sizeof(Block));
    }

    [[nodiscard]] const Roots& roots() const { return roots_; }

    std::size_t read(std::span<const target::Transfer> transfers) override {
        std::size_t done = 0;
        while (done < transfers.size() && copy(transfers[done])) ++done;
        return done;
    }

    /// Overwrites a few words, mostly of objects that something points to, with garbage that leads somewhere.
    static void damage(std::string& input, Random& random) {
        MemoryImage image(input);
        if (image.blocks_.empty()) return;
        for (auto count = 1U << (random() % 5); count > 0; --count) {
            auto& word = image.any_field(random);
            const std::uint64_t small = random() % 40;
            const std::array<std::uint64_t, 10> choices{
                0,
                small,
                -small,
                word + small - 20,
                word ^ 1ULL << random() % 64,
                image.any_field(random),
                image.any_field(random),
                ~0ULL >> random() % 64,
                word | 0x7fffffffULL << (small % 2 * 32),
                word ^ std::uint64_t{random() % 256} << small % 8 * 8};
            word = choices.at(random() % choices.size());
        }
        std::memcpy(&input[sizeof(Roots)], image.blocks_.data(), image.blocks_.size() * sizeof(Block));
    }

private:
    static constexpr Address page_size = 4096;

    std::vector<Block>::iterator first_from(Address address) {
        return std::partition_point(blocks_.begin(), blocks_.end(),
                                    [&](const Block& block) { return block.address < address; });
    }

    bool copy(const target::Transfer& transfer) {
        const auto& [from, to] = transfer;
        const Address end = from + to.size();
        if (to.empty() || end < from || end > UINT64_MAX - page_size) return to.empty();
        for (Address page = from / page_size; page * page_size < end; ++page) {
            const auto block = first_from(page * page_size);
            if (block == blocks_.end() || block->address / page_size != page) return false;
        }
        std::memset(to.data(), 0, to.size());
        for (auto block = first_from(from - from % Block::size);
             block != blocks_.end() && block->address < end; ++block) {
            const Address start = std::max(from, block->address);
            const Address stop = std::min(end, block->address + Block::size);
            if (start >= stop) continue;
            std::memcpy(&to[start - from],
                        reinterpret_cast<const char*>(block->words.data()) + (start - block->address),
                        stop - start);
        }
        return true;
    }

    std::uint64_t& any_field(Random& random) {
        auto* word = &blocks_[random() % blocks_.size()].words.at(random() % (Block::size / 8));
        for (auto hops = random() % 4; hops > 0; --hops) {
            const Address field = *word + (random() % (random() % 3 == 0 ? 40 : 8) * 8);
            const auto block = first_from(field - field % Block::size);
            if (block != blocks_.end() && field - block->address < Block::size)
                word = &block->words.at((field - block->address) / 8);
        }
        return *word;
    }

    Roots roots_{};
    std::vector<Block> blocks_;  ///< By address.
};

/// Notes what is read of a real process.
class RecordedMemory final : public target::Memory {
public:
    explicit RecordedMemory(target::Memory& source) : source_(&source) {}

    std::size_t read(std::span<const target::Transfer> transfers) override {
        const auto done = source_->read(transfers);
        for (const auto& [from, to] : transfers.first(done)) {
            for (std::size_t at = 0; at < to.size();) {
                const auto offset = (from + at) % Block::size;
                const auto count = std::min(Block::size - offset, to.size() - at);
                std::memcpy(reinterpret_cast<char*>(words_[from + at - offset].data()) + offset, &to[at],
                            count);
                at += count;
            }
        }
        return done;
    }

    [[nodiscard]] std::string image(const Roots& roots) const {
        std::string input(reinterpret_cast<const char*>(roots.data()), sizeof roots);
        for (const auto& [address, words] : words_) {
            const Block block{address, words};
            input.append(reinterpret_cast<const char*>(&block), sizeof block);
        }
        return input;
    }

private:
    target::Memory* source_;
    std::map<Address, decltype(Block::words)> words_;
};

}  // namespace ranktop::fuzz
