#pragma once

#include <atomic>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "node/python/evidence.hpp"
#include "node/python/layout.hpp"

namespace ranktop::python {

/// An ASCII key to look up in dicts. It remembers where it was last found: the ranks of a job are alike, and
/// each key that is passed over costs a read.
struct Key {
    std::string_view text;
    std::atomic<std::size_t> last_index = 0;
};

/// Reads Python objects, trusting none of them. Addresses that cannot be had are null.
class Objects {
public:
    struct Item {
        Address key;
        Address value;
    };

    /// The entries of a dict, or of an instance that shares its keys with its type. Some may be empty.
    struct Entries {
        Address first_key = 0;
        std::size_t stride = 0;
        std::size_t count = 0;
        Address values = 0;  ///< Null if each value follows its key.

        [[nodiscard]] Address key_slot(std::size_t index) const { return first_key + index * stride; }
        [[nodiscard]] Address value_slot(std::size_t index) const {
            return values == 0 ? key_slot(index) + sizeof(Address) : values + index * sizeof(Address);
        }
    };

    /// The words that it reads and that another thread could change are added to `evidence`, if given.
    Objects(target::PageCache& memory, const Layout& layout, Evidence* evidence = nullptr)
        : memory_(memory), layout_(layout), evidence_(evidence) {}

    [[nodiscard]] const Layout& layout() const { return layout_; }

    /// For reads that leave no evidence.
    [[nodiscard]] target::PageCache& memory() const { return memory_; }

    template <typename T>
    [[nodiscard]] std::optional<T> get(Address address) const;
    [[nodiscard]] Address pointer(Address address) const { return get<Address>(address).value_or(0); }
    [[nodiscard]] std::optional<std::string> copy(Address address, std::size_t size) const;

    [[nodiscard]] bool has_type(Address object, std::string_view name) const;

    /// Whether its reference count is that of an object that has not been freed.
    [[nodiscard]] bool is_alive(Address object) const;

    /// A `str` as UTF-8, cut at `limit` characters. Bytes that Python escaped as surrogates are restored.
    [[nodiscard]] std::optional<std::string> text(Address string, std::size_t limit = 4096) const;
    [[nodiscard]] std::optional<std::string> bytes(Address object, std::size_t limit) const;

    /// An `int` from 0 to 2^64 - 1.
    [[nodiscard]] std::optional<std::uint64_t> natural(Address integer) const;

    [[nodiscard]] Entries entries(Address dict) const;
    [[nodiscard]] std::vector<Item> items(Address dict) const;
    [[nodiscard]] Address lookup(Address dict, Key& key) const;

    /// Up to `limit` members of a set, from among the first `max_slots` slots of its table.
    [[nodiscard]] std::vector<Address> members(Address set, std::size_t limit, std::size_t max_slots) const;

    /// What an instance or a module itself holds, wherever this version stores it.
    [[nodiscard]] Entries attributes(Address object) const;
    [[nodiscard]] Address attribute(Address object, Key& name) const;

private:
    [[nodiscard]] Entries entries(Address keys, Address values) const;
    [[nodiscard]] Address end_of(Address object, Address type) const;
    [[nodiscard]] Address find(const Entries& entries, Key& key) const;

    target::PageCache& memory_;
    const Layout& layout_;
    Evidence* evidence_;
};

/// Whether a name could be written in a program. Any character beyond ASCII counts as a letter.
bool is_identifier(std::string_view name);

template <typename T>
std::optional<T> Objects::get(Address address) const {
    static_assert(sizeof(T) <= sizeof(std::uint64_t));
    const auto value = memory_.get<T>(address);
    if (value && evidence_ != nullptr) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, &*value, sizeof(T));
        evidence_->push_back({address, bits, sizeof(T)});
    }
    return value;
}

}  // namespace ranktop::python
