#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ranktop {

/// A process's environment variables.
class Environment {
public:
    Environment() = default;
    /// `block` is NAME=VALUE entries that end in zero bytes, as in /proc/PID/environ.
    explicit Environment(std::string_view block);
    static Environment of_this_process();

    /// An empty value counts as unset.
    [[nodiscard]] std::optional<std::string_view> get(std::string_view name) const;
    [[nodiscard]] std::string text(std::string_view name) const {
        return std::string(get(name).value_or(""));
    }
    [[nodiscard]] bool has(std::string_view name) const { return get(name).has_value(); }
    [[nodiscard]] bool empty() const { return entries_.empty(); }
    [[nodiscard]] const std::vector<std::string>& entries() const { return entries_; }

    void set(std::string_view name, std::string_view value);
    void remove_prefixed(std::string_view prefix);

private:
    std::vector<std::string> entries_;
};

}  // namespace ranktop
