#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.hpp"
#include "base/error.hpp"

namespace ranktop::cli {

/// Marks an error as one of usage, for which the program exits with 2.
inline constexpr int bad_usage_code = -2;

[[nodiscard]] std::unexpected<Error> bad_usage(std::string cause, std::string remedy = {});

/// Makes a failure one of usage, and names the flag in it.
template <typename Value>
Result<Value> of_flag(std::string_view flag, Result<Value> value) {
    if (value) return value;
    return bad_usage(std::string(flag) + ": " + value.error().cause, value.error().remedy);
}

/// The flags of a command line as they were typed, by their names with the dashes. Errors are of usage.
class Arguments {
public:
    struct Bounds {
        double least;
        double most;
    };

    void add(std::string_view flag, std::string value);
    void remove(std::string_view flag);

    [[nodiscard]] bool has(std::string_view flag) const { return values_.contains(flag); }
    [[nodiscard]] std::span<const std::string> all(std::string_view flag) const;

    /// The last value. An empty one is refused, since an unset variable in a script gives that.
    [[nodiscard]] Result<std::string> text(std::string_view flag, std::string_view otherwise = {}) const;
    /// Seconds, or with a unit: `0.5`, `90s`, `10m`, `2h`, `1d`.
    [[nodiscard]] Result<Duration> duration(std::string_view flag, Bounds seconds, Duration otherwise) const;
    /// A whole number above 0.
    [[nodiscard]] Result<int> count(std::string_view flag, int otherwise) const;
    /// One of `words`, by default the first.
    [[nodiscard]] Result<std::string> one_of(std::string_view flag,
                                             const std::vector<std::string_view>& words) const;

private:
    std::map<std::string, std::vector<std::string>, std::less<>> values_;
};

/// A number of seconds, or numbers with units: `0.5`, `90s`, `1h30m`.
std::optional<double> parse_seconds(std::string_view text);

Result<int> read_positive(std::string_view flag, std::string_view text);

}  // namespace ranktop::cli
