#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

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

    Objects(target::PageCache& memory, const Layout& layout) : memory_(memory), layout_(layout) {}

    [[nodiscard]] bool has_type(Address object, std::string_view name) const;

    /// A `str` as UTF-8, cut at 4,096 characters. Bytes that Python escaped as surrogates are restored.
    [[nodiscard]] std::optional<std::string> text(Address string) const;
    [[nodiscard]] std::optional<std::string> bytes(Address object, std::size_t limit) const;

    /// An `int` from 0 to 2^64 - 1.
    [[nodiscard]] std::optional<std::uint64_t> natural(Address integer) const;

    [[nodiscard]] std::vector<Item> items(Address dict) const;
    [[nodiscard]] Address lookup(Address dict, Key& key) const;

    /// What an instance or a module itself holds under a name, wherever this version stores it.
    [[nodiscard]] Address attribute(Address object, Key& name) const;

private:
    /// The entries of a dict, or of an instance that shares its keys with its type.
    struct Entries {
        Address first_key = 0;
        std::size_t stride = 0;
        std::size_t count = 0;
        Address values = 0;  ///< Null if each value follows its key.
    };

    [[nodiscard]] Entries entries(Address keys, Address values) const;
    [[nodiscard]] Entries entries(Address dict) const;
    [[nodiscard]] Entries attributes(Address object) const;
    [[nodiscard]] Item item(const Entries& entries, std::size_t index) const;
    [[nodiscard]] Address find(const Entries& entries, Key& key) const;

    target::PageCache& memory_;
    const Layout& layout_;
};

}  // namespace ranktop::python
