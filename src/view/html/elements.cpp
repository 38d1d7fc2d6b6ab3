#include "view/html/elements.hpp"

#include <fmt/core.h>

#include "view/text/markup.hpp"
#include "view/text/phrases.hpp"

namespace ranktop::html {

std::string element(std::string_view tag, std::string_view classes, std::string_view inner) {
    if (classes.empty()) return fmt::format("<{0}>{1}</{0}>", tag, inner);
    return fmt::format("<{0} class=\"{1}\">{2}</{0}>", tag, classes, inner);
}

std::string text_element(std::string_view tag, std::string_view classes, std::string_view text) {
    return text.empty() ? "" : element(tag, classes, escape_markup(text));
}

std::string problem_list(std::span<const Error> problems) {
    constexpr std::size_t most_shown = 20;
    std::string items;
    for (const auto& problem : problems.first(std::min(problems.size(), most_shown)))
        items += text_element("li", "", problem.text());
    if (problems.size() > most_shown)
        items += element("li", "", "and " + amount(problems.size() - most_shown, "more problem"));
    return items.empty() ? "" : element("ul", "problems", items);
}

}  // namespace ranktop::html
