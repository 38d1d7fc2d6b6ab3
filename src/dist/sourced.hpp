#pragma once

#include <optional>
#include <string>

namespace ranktop::dist {

/// A value that may be unknown, and where it came from.
template <typename Value>
struct Sourced {
    std::optional<Value> value;
    std::string source;    ///< The name of a variable, or a few words.
    bool assumed = false;  ///< It holds for the usual placement of ranks, and nothing confirms that.

    explicit operator bool() const { return value.has_value(); }
    const Value& operator*() const { return *value; }
    const Value* operator->() const { return &*value; }
    [[nodiscard]] bool is_certain() const { return value && !assumed; }
};

using Count = Sourced<int>;
using Name = Sourced<std::string>;

}  // namespace ranktop::dist
