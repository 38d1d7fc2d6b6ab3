#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace ranktop {

/// Words with spaces between them. One that ends in `*` stands for all that begin so.
class Patterns {
public:
    /// `words` must outlive it.
    explicit Patterns(std::string_view words) : words_(split_words(words)) {}

    [[nodiscard]] bool match(std::string_view text) const {
        return std::ranges::any_of(words_, [&](std::string_view word) {
            if (text.empty() || text.front() != word.front()) return false;
            return word.ends_with('*') ? text.starts_with(word.substr(0, word.size() - 1)) : text == word;
        });
    }

    [[nodiscard]] bool match_any(const std::vector<std::string_view>& texts) const {
        return std::ranges::any_of(texts, [this](std::string_view text) { return match(text); });
    }

private:
    std::vector<std::string_view> words_;
};

}  // namespace ranktop
