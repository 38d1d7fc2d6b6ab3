#include "cli/about/manual_page.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "cli/flags/shared_flags.hpp"
#include "cli/flags/verb_flags.hpp"

namespace ranktop::cli {
namespace {

constexpr std::string_view start =
    R"man(.TH RANKTOP 1 "" "ranktop )man" RANKTOP_VERSION R"man(" "User Commands"
.nh
.ad l
.SH NAME
ranktop \- top for distributed jobs
.SH SYNOPSIS
.B ranktop
.RI [ COMMAND ]
.RI [ OPTION ...]
.SH DESCRIPTION
.B ranktop
shows the stack of every rank of an MPI or PyTorch job, on every host,
and says which rank holds up the rest, on which line, and why.
The job needs no preparation, the nodes need no install, and you need no root.
.PP
Results go to standard output, and progress and errors to standard error.
Every command also takes
.B \-\-help
and
.BR \-\-version .
)man";

constexpr std::string_view end = R"man(.SH EXIT STATUS
.TP
.B 0
Done.
.TP
.B 1
Failed.
.TP
.B 2
Bad usage.
.TP
.B 3
A finding: the job hangs, hosts differ, or a check found a fault.
.SH ENVIRONMENT
.TP
.B NO_COLOR
If not empty, no colours are used.
.TP
.BR TERM ", " TERMINFO ", " TERMINFO_DIRS
Say what the terminal can do.
One without a description is taken for xterm\-256color.
.TP
.B RANKTOP_MPI_LIBRARY
The MPI library that
.B check
loads.
.TP
.B RANKTOP_CLUSTER_CONFIG
The site\(aqs settings for
.BR cluster ,
in place of
.IR /etc/ranktop/cluster.conf .
.SH SEE ALSO
.BR mpirun (1),
.BR srun (1),
.BR top (1)
)man";

/// Text that shows as it is written, and can be pasted into a shell.
std::string escaped(std::string_view text) {
    std::string result = text.starts_with('.') ? "\\&" : "";
    while (!text.empty()) {
        const auto character = take_utf8(text).value_or(U'?');
        switch (character) {
            case '\\': result += "\\e"; break;
            case '-': result += "\\-"; break;
            case '\'': result += "\\(aq"; break;
            case '"': result += "\\(dq"; break;
            case '`': result += "\\(ga"; break;
            case '^': result += "\\(ha"; break;
            case '~': result += "\\(ti"; break;
            default:
                result += character < 0x80 ? std::string(1, static_cast<char>(character))
                                           : fmt::format("\\[u{:04X}]", static_cast<unsigned>(character));
        }
    }
    return result;
}

std::string entry_for(std::string_view name, std::string_view value, std::string_view help) {
    return fmt::format(".TP\n\\fB{}\\fR{}\n{}\n", escaped(name),
                       value.empty() ? "" : " \\fI" + escaped(value) + "\\fR", escaped(help));
}

/// The end of a command's help: indented lines stand as they are, and the others are paragraphs.
std::string examples_of(const Verb& verb) {
    std::string text = ".PP\n";
    bool is_literal = false;
    for (const auto line : split(verb.examples, '\n')) {
        if (line.starts_with(' ') != is_literal) text += is_literal ? ".fi\n" : ".nf\n";
        is_literal = line.starts_with(' ');
        text += line.empty() ? ".PP\n" : escaped(line) + '\n';
    }
    return is_literal ? text + ".fi\n" : text;
}

std::string operands_of(const Verb& verb) {
    for (const auto& flag : flags_of(verb)) {
        if (flag.is_operand()) return " " + flag.name;
    }
    switch (verb.operands) {
        case Operands::files: return " [FILE...]";
        case Operands::command: return " -- COMMAND...";
        case Operands::optional_command: return " [-- COMMAND...]";
        default: return "";
    }
}

/// The ways to choose a job stand in a section of their own, unless the command gives one another meaning.
std::string section_for(const Verb& verb) {
    const auto title = verb.name.empty() ? "ranktop" : "ranktop " + std::string(verb.name);
    auto text = fmt::format(".SS {}\n{}{}\n", escaped(title + " [OPTION...]" + operands_of(verb)),
                            escaped(verb.help), verb.help.ends_with('.') ? "" : ".");
    if (std::ranges::count(verb.shared, Shared::choice) != 0)
        text += "It takes the options of CHOOSING A JOB.\n";
    for (const auto& flag : flags_of(verb)) {
        if (!flag.chooses_job || std::ranges::count(verb.flags, flag.name, &Flag::name) != 0)
            text += entry_for(flag.name, flag.value, flag.help);
    }
    return text + examples_of(verb);
}

}  // namespace

std::string manual_page(std::span<const Verb> verbs) {
    std::string page(start);
    page += ".SH COMMANDS\n";
    for (const auto& verb : verbs.subspan(1)) page += entry_for(verb.name, "", verb.help);
    page += ".SH CHOOSING A JOB\n";
    for (const auto& flag : flags_of(Shared::choice)) page += entry_for(flag.name, flag.value, flag.help);
    page += ".SH OPTIONS\n";
    for (const auto& verb : verbs) page += section_for(verb);
    return page.append(end);
}

}  // namespace ranktop::cli
