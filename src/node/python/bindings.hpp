#pragma once

#include <string>
#include <vector>

#include "node/python/types.hpp"

namespace ranktop::python {

/// A name, and where its value is kept.
struct Binding {
    std::string name;
    Address slot = 0;
    Evidence path;  ///< The words that lead to the slot.
    bool is_argument = false;
};

/// The first names of a scope.
struct Bindings {
    std::vector<Binding> found;
    std::size_t unread = 0;  ///< How many places come after those that were looked at.
};

/// From 3.14 a frame's slot can hold an integer in place of a reference.
std::optional<std::int64_t> tagged_integer(std::uint64_t reference);

/// The object that a slot's content refers to. Null if there is none.
Address referent(std::uint64_t reference);

/// Finds the names in frames, dicts and instances. Those that have no value, or that no program could
/// spell, are left out. Each call looks at no more than `limit` places.
class BindingFinder {
public:
    BindingFinder(target::PageCache& memory, const Layout& layout) : memory_(memory), layout_(layout) {}

    /// Arguments, locals, and cell and free variables.
    Bindings in_frame(Address frame, Address code, std::size_t limit);

    /// Leaves out names like `__file__`, as does `in_instance`.
    Bindings in_dict(Address dict, std::size_t limit);

    /// `path` is what leads to the instance.
    Bindings in_instance(Address instance, const Type& type, Evidence path, std::size_t limit);

    /// The dict of a class body or of code given to `exec`. Null for a function or a module.
    Address namespace_of(Address frame, Address code);

private:
    Bindings in_entries(const Objects::Entries& entries, const Evidence& path, std::size_t limit);
    std::size_t count_arguments(Address code);

    target::PageCache& memory_;
    const Layout& layout_;
};

}  // namespace ranktop::python
