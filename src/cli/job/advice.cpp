#include "cli/job/advice.hpp"

#include "base/shell.hpp"
#include "cli/flags/shared_flags.hpp"
#include "cli/job/replay.hpp"

namespace ranktop::cli {
namespace {

constexpr std::string_view opening = "'ranktop ";

std::string choice_in(const Arguments& typed) {
    auto flags = flags_of(Shared::choice);
    flags.insert(flags.end(), {from_flag, at_flag});
    std::vector<std::string> words;
    for (const auto& flag : flags) {
        for (const auto& value : typed.all(flag.name)) {
            words.emplace_back(flag.name);
            if (!flag.value.empty()) words.push_back(value);
        }
    }
    return quote_command(words);
}

}  // namespace

void aim_advice(Verdict& verdict, const Arguments& typed) {
    const auto choice = choice_in(typed);
    if (choice.empty()) return;
    const auto aim = [&](std::string& text) {
        const auto start = text.rfind(opening);
        const auto end = start == std::string::npos ? start : text.find('\'', start + 1);
        if (end == std::string::npos) return;
        // A probe is always of the live hosts.
        if (typed.has(from_flag.name) && text.substr(start + opening.size()).starts_with("probe")) return;
        text.insert(end, " " + choice);
    };
    aim(verdict.next);
    for (auto& line : verdict.evidence) aim(line);
}

}  // namespace ranktop::cli
