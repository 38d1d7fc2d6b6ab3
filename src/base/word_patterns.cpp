#include "base/word_patterns.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace ranktop {
namespace {

bool fits(std::string_view name, std::string_view pattern) {
    const auto star = pattern.find('*');
    if (star == std::string_view::npos) return name == pattern;
    if (!name.starts_with(pattern.substr(0, star))) return false;
    name.remove_prefix(star);
    pattern.remove_prefix(star + 1);
    for (auto next = pattern.find('*'); next != std::string_view::npos; next = pattern.find('*')) {
        const auto found = name.find(pattern.substr(0, next));
        if (found == std::string_view::npos) return false;
        name.remove_prefix(found + next);
        pattern.remove_prefix(next + 1);
    }
    return name.ends_with(pattern);
}

}  // namespace

bool fits_pattern(std::string_view name, std::string_view patterns) {
    while (!patterns.empty()) {
        const auto pattern = patterns.substr(0, patterns.find(' '));
        if (fits(name, pattern)) return true;
        patterns.remove_prefix(std::min(pattern.size() + 1, patterns.size()));
    }
    return false;
}

Patterns::Patterns(std::string_view patterns) : patterns_(split_words(patterns)) {}

bool Patterns::match(std::string_view text) const {
    if (text.empty()) return false;
    return std::ranges::any_of(patterns_, [&](std::string_view pattern) {
        return (pattern.front() == text.front() || pattern.front() == '*') && fits(text, pattern);
    });
}

bool Patterns::match_any(const std::vector<std::string_view>& texts) const {
    return std::ranges::any_of(texts, [this](std::string_view text) { return match(text); });
}

}  // namespace ranktop
