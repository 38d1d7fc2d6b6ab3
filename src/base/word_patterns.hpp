#pragma once

#include <string_view>
#include <vector>

// Lists of patterns with spaces between them. In a pattern, `*` stands for any text.
namespace ranktop {

bool fits_pattern(std::string_view name, std::string_view patterns);

/// A list that is split once, for one that is tried often.
class Patterns {
public:
    /// `patterns` must outlive it.
    explicit Patterns(std::string_view patterns);

    [[nodiscard]] bool match(std::string_view text) const;
    [[nodiscard]] bool match_any(const std::vector<std::string_view>& texts) const;

private:
    std::vector<std::string_view> patterns_;
};

}  // namespace ranktop
