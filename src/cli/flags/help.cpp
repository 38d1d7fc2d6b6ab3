#include "cli/flags/help.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"
#include "cli/flags/spelling.hpp"
#include "view/text/line.hpp"

namespace ranktop::cli {
namespace {

constexpr int command_column = 15;
constexpr int flag_column = 27;

/// Each heading runs from its command to the next heading's, in the order of `verbs()`.
struct Purpose {
    std::string_view first_command;
    std::string_view heading;
};
constexpr std::array<Purpose, 6> purposes{{
    {"once", "Look at a running job:"},
    {"monitor", "Measure it:"},
    {"record", "Keep it for later:"},
    {"cluster", "Look at the machines:"},
    {"env", "Start a job:"},
    {"demo", "Get to know ranktop:"},
}};

class HelpPage {
public:
    explicit HelpPage(const TextStyle& style) : style_(style), width_(style.width.value_or(unlimited)) {}

    void paragraph(const Line& line, int indent = 0) {
        for (const auto& piece : line.wrap(width_, indent)) print_line(text, piece, style_);
    }

    void heading(std::string_view title) {
        text += '\n';
        paragraph(Line(title, {.bold = true}));
    }

    /// A name that leaves no room before the column gets a line to itself.
    void entry(Line name, std::string_view meaning, int column) {
        if (name.width() + 2 > column) print_line(text, std::exchange(name, {}), style_);
        paragraph(name.pad_to(column).add(meaning), column);
    }

    /// It is never broken, so that it can be pasted. A remark that does not fit goes below it.
    void example(std::string_view line) {
        const auto gap = std::min(line.find("  ", 2), line.size());
        const bool fits = std::cmp_less_equal(line.size(), width_);
        print_line(text, Line(line.substr(0, gap), {Ink::accent}).add(fits ? line.substr(gap) : ""), style_);
        if (!fits && gap < line.size()) entry({}, trim(line.substr(gap)), 6);
    }

    std::string text;

private:
    TextStyle style_;
    int width_;
};

std::string operands_of(const Verb& verb, std::span<const VerbFlag> flags) {
    if (const auto operand = std::ranges::find_if(flags, &VerbFlag::is_operand); operand != flags.end())
        return ' ' + operand->value;
    const bool chooses = std::ranges::any_of(flags, &VerbFlag::chooses_job);
    switch (verb.operands) {
        case Operands::files: return chooses ? " [JOB | RECORDING]" : " RECORDING";
        case Operands::command: return " -- COMMAND...";
        case Operands::optional_command: return " [JOB | -- COMMAND...]";
        case Operands::none: return chooses ? " [JOB]" : "";
    }
    return {};
}

void add_usage(HelpPage& page, const Verb& verb, std::span<const VerbFlag> flags) {
    page.paragraph(Line(verb.help).add(verb.help.ends_with('.') ? "" : "."));
    page.text += '\n';
    Line usage("Usage: ", {.bold = true});
    usage.add(full_name(verb)).add(verb.name.empty() ? " [COMMAND]" : "").add(" [OPTION...]");
    page.paragraph(usage.add(operands_of(verb, flags)), 7);
}

void add_commands(HelpPage& page) {
    for (const auto& verb : std::span(verbs()).subspan(1)) {
        const auto* const purpose = std::ranges::find(purposes, verb.name, &Purpose::first_command);
        if (purpose != purposes.end()) page.heading(purpose->heading);
        page.entry(Line("  ").add(verb.name, {Ink::accent}), verb.help, command_column);
    }
}

void add_flags(HelpPage& page, std::span<const VerbFlag> flags, bool choosing) {
    for (const auto& flag : flags) {
        if (flag.chooses_job != choosing || flag.is_operand()) continue;
        auto name = Line("  ").add(flag.name, {Ink::accent});
        if (!flag.value.empty()) name.add(" ").add(flag.value);
        page.entry(name, flag.help, flag_column);
    }
}

/// Indented lines are examples, and the others run together as paragraphs.
void add_examples(HelpPage& page, std::string_view examples) {
    Line prose;
    const auto end_paragraph = [&] {
        if (prose.empty()) return;
        page.text += '\n';
        page.paragraph(std::exchange(prose, {}));
    };
    for (const auto line : split(examples, '\n')) {
        if (line.empty()) {
            end_paragraph();
        } else if (line.starts_with(' ')) {
            page.example(line);
        } else if (line.ends_with(':')) {
            end_paragraph();
            page.heading(line);
        } else {
            prose.add(prose.empty() ? "" : " ").add(line);
        }
    }
    end_paragraph();
}

}  // namespace

std::string overview_text(const TextStyle& style) {
    const auto& program = verbs().front();
    HelpPage page(style);
    add_usage(page, program, flags_of(program));
    add_commands(page);
    add_examples(page, program.examples);
    page.text += '\n';
    page.paragraph(
        Line("'ranktop help why' explains a command; 'ranktop --help' adds the screen's options."));
    return page.text;
}

std::string help_text(const Verb& verb, const TextStyle& style) {
    const auto flags = flags_of(verb);
    HelpPage page(style);
    add_usage(page, verb, flags);
    if (verb.name.empty()) add_commands(page);
    page.heading(verb.name.empty() ? "Options of the live screen:" : "Options:");
    add_flags(page, flags, false);
    page.entry(Line("  ").add("--help", {Ink::accent}), "Print this help; also -h", flag_column);
    page.entry(Line("  ").add("--version", {Ink::accent}), "Print the version", flag_column);
    if (std::ranges::any_of(flags, &VerbFlag::chooses_job)) {
        page.heading("Choosing a job:");
        page.entry(Line("  ").add("JOB"), "A Slurm job's number, or an id from 'ranktop jobs'", flag_column);
        add_flags(page, flags, true);
    }
    add_examples(page, verb.examples);
    return page.text;
}

}  // namespace ranktop::cli
