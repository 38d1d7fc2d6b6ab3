#pragma once

#include <string>
#include <string_view>

#include "base/counted.hpp"

namespace ranktop {

/// An immutable string that its copies share: for what thousands of ranks have alike.
class SharedText {
public:
    // NOLINTBEGIN(*-explicit-constructor,*-explicit-conversions): it stands in for a string.
    SharedText() = default;
    template <typename Text>
        requires(std::constructible_from<std::string, Text> && std::convertible_to<Text, std::string_view> &&
                 !std::same_as<std::remove_cvref_t<Text>, SharedText>)
    SharedText(Text&& text) {
        if (!std::string_view(text).empty())
            text_ = Counted<std::string>(std::in_place, std::string(std::forward<Text>(text)));
    }
    operator const std::string&() const { return str(); }
    operator std::string_view() const { return view(); }
    // NOLINTEND(*-explicit-constructor,*-explicit-conversions)

    [[nodiscard]] const std::string& str() const {
        static const std::string none;
        return text_ ? *text_ : none;
    }
    [[nodiscard]] std::string_view view() const { return text_ ? std::string_view(*text_) : ""; }
    [[nodiscard]] bool empty() const { return !text_; }
    [[nodiscard]] std::size_t size() const { return view().size(); }
    [[nodiscard]] bool contains(std::string_view part) const { return view().contains(part); }
    [[nodiscard]] bool starts_with(std::string_view part) const { return view().starts_with(part); }
    [[nodiscard]] const void* identity() const { return text_.identity(); }
    void clear() { text_ = {}; }

    friend bool operator==(const SharedText&, const SharedText&) = default;
    friend bool operator==(const SharedText& left, const std::string& right) { return left.view() == right; }
    friend bool operator==(const SharedText& left, const char* right) { return left.view() == right; }
    friend std::string operator+(std::string left, const std::same_as<SharedText> auto& right) {
        return std::move(left.append(right.view()));
    }
    friend std::string_view format_as(const SharedText& text) { return text.view(); }

private:
    Counted<std::string> text_;
};

}  // namespace ranktop
