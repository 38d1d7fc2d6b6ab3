#include "cli/flags/arguments.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "base/text.hpp"

namespace ranktop::cli {

std::optional<double> parse_seconds(std::string_view text) {
    static const std::map<std::string_view, double> units{{"ms", 0.001}, {"s", 1},    {"sec", 1},  {"m", 60},
                                                          {"min", 60},   {"h", 3600}, {"d", 86400}};
    double seconds = 0;
    for (bool is_first = true; is_first || !text.empty(); is_first = false) {
        double number = 0;
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
        if (error != std::errc{} || number < 0) return std::nullopt;
        text = trim(text.substr(end - text.data()));
        if (is_first && text.empty()) return number;
        const auto name = text.substr(0, text.find_first_of(" 0123456789"));
        const auto unit = units.find(name);
        if (unit == units.end()) return std::nullopt;
        seconds += number * unit->second;
        text = trim(text.substr(name.size()));
    }
    return seconds;
}

std::unexpected<Error> bad_usage(std::string cause, std::string remedy) {
    return std::unexpected(Error{std::move(cause), std::move(remedy), bad_usage_code});
}

void Arguments::add(std::string_view flag, std::string value) {
    values_[std::string(flag)].push_back(std::move(value));
}

void Arguments::remove(std::string_view flag) {
    values_.erase(std::string(flag));
}

std::span<const std::string> Arguments::all(std::string_view flag) const {
    const auto found = values_.find(flag);
    return found == values_.end() ? std::span<const std::string>() : found->second;
}

Result<std::string> Arguments::text(std::string_view flag, std::string_view otherwise) const {
    if (!has(flag)) return std::string(otherwise);
    if (trim(all(flag).back()).empty()) return bad_usage(fmt::format("{} is empty", flag), "give it a value");
    return all(flag).back();
}

Result<Duration> Arguments::duration(std::string_view flag, Bounds seconds, Duration otherwise) const {
    if (!has(flag)) return otherwise;
    const auto text = trim(all(flag).back());
    const auto value = parse_seconds(text);
    if (value && *value >= seconds.least && *value <= seconds.most) return from_seconds(*value);
    return bad_usage(fmt::format("{}: '{}' is not a number of seconds from {} to {}", flag, text,
                                 seconds.least, seconds.most),
                     "write it like 2 or 0.5, or with units like 10m or 1h30m");
}

Result<int> Arguments::count(std::string_view flag, int otherwise) const {
    return has(flag) ? read_positive(flag, all(flag).back()) : otherwise;
}

Result<std::string> Arguments::one_of(std::string_view flag,
                                      const std::vector<std::string_view>& words) const {
    if (!has(flag)) return std::string(words.front());
    const auto& word = all(flag).back();
    if (std::ranges::find(words, word) != words.end()) return word;
    return bad_usage(fmt::format("{}: '{}' is not a {}", flag, word, flag.substr(2)),
                     "use " + join(words, " or "));
}

Result<int> read_positive(std::string_view flag, std::string_view text) {
    if (const auto number = parse_number<int>(trim(text)); number > 0) return *number;
    return bad_usage(fmt::format("{}: '{}' is not a whole number above 0", flag, text),
                     flag.ends_with("pid") ? "to choose by what a job runs, use --name" : "");
}

}  // namespace ranktop::cli
