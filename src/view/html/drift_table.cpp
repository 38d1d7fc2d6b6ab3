#include "analysis/drift/wording.hpp"
#include "view/html/elements.hpp"
#include "view/html/sections.hpp"
#include "view/text/phrases.hpp"

namespace ranktop::html {
namespace {

constexpr std::size_t most_differences = 40;
constexpr std::size_t most_values = 8;

std::string holders_markup(const Holders& holders) {
    return text_element("span", "muted",
                        Line(drift::holders_text(holders)).cut_end(160, unicode_glyphs).text());
}

std::string row_of(const Difference& difference) {
    const auto& values = difference.values;
    std::string markup;
    for (const auto& value : std::span(values).first(std::min(values.size(), most_values)))
        markup += element(
            "div", "",
            text_element("code", value.odd ? "odd" : "", value.text) + " " + holders_markup(value.holders));
    if (values.size() > most_values)
        markup += element("div", "muted", "and " + amount(values.size() - most_values, "more value"));
    return element("tr", "", text_element("th", "", difference.key) + element("td", "", markup));
}

}  // namespace

std::string drift_table(const Drift& drift) {
    const auto& differences = drift.differences;
    std::string rows;
    for (const auto& difference :
         std::span(differences).first(std::min(differences.size(), most_differences)))
        rows += row_of(difference);
    auto markup = rows.empty()
                      ? element("p", "muted", "No difference was found between the job's hosts or ranks.")
                      : element("div", "scroll", element("table", "", rows));
    if (differences.size() > most_differences)
        markup += element(
            "p", "muted",
            "'ranktop probe' lists " + amount(differences.size() - most_differences, "more difference"));
    std::string faults;
    for (const auto& fault : drift.findings) {
        const auto text = Error{fault.summary, fault.remedy}.text();
        faults += element(
            "li", "",
            text_element("span", fault.warning ? "odd" : "", text) + " " + holders_markup(fault.holders));
    }
    return markup + (faults.empty() ? "" : element("ul", "", faults)) + problem_list(drift.problems);
}

}  // namespace ranktop::html
