#include "cli/flags/operands.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/child_process.hpp"
#include "base/text.hpp"
#include "cli/flags/spelling.hpp"
#include "slurm/queries.hpp"

namespace ranktop::cli {
namespace {

bool exists(const std::string& path) {
    return ::access(path.c_str(), F_OK) == 0;
}

bool is_our_process(std::string_view pid) {
    struct stat status{};
    return ::stat(fmt::format("/proc/{}", pid).c_str(), &status) == 0 && status.st_uid == ::getuid();
}

/// Such as 1234.0 or openmpi-3f9a01: what `ranktop jobs` prints.
bool looks_like_job_id(std::string_view word) {
    const auto dash = word.find('-');
    if (dash == std::string_view::npos) return slurm::JobStep::parse(word).has_value();
    const auto tail = word.substr(dash + 1);
    return !tail.empty() && !word.contains('/') &&
           tail.find_first_not_of("0123456789abcdef-._+") == std::string_view::npos;
}

/// A number alone is Slurm's where there is Slurm, and otherwise a pid.
Result<> take_job(const std::string& word, Arguments& typed) {
    const bool is_number = parse_number<int>(word).has_value();
    if (is_number && !slurm::is_installed()) {
        typed.add("--pid", word);
        return {};
    }
    if (is_number && is_our_process(word))
        return bad_usage(fmt::format("{} could be a Slurm job or your process of that pid", word),
                         fmt::format("say which: --slurm-job {0} or --pid {0}", word));
    if (typed.has("--job")) return bad_usage("more than one job is named", "give one of them");
    typed.add("--job", word);
    return {};
}

std::unexpected<Error> refuse(const Verb& verb, const std::string& word, bool chooses_job) {
    if (verb.name.empty())
        return bad_usage(fmt::format("there is no command '{}'", word), advice_on_command(word));
    const auto cause = fmt::format("'{}' does not know what to do with '{}'", verb.name, word);
    if (verb.operands == Operands::command ||
        (verb.operands == Operands::optional_command && find_program(word)))
        return bad_usage(cause, fmt::format("put -- before a command: {} -- {} ...", full_name(verb), word));
    if (chooses_job && find_program(word))
        return bad_usage(cause, "it starts no job: start yours as usual, then pick it with --name " + word);
    if (chooses_job) return bad_usage(cause, "to pick a job by what it runs, write --name " + word);
    return bad_usage(cause, fmt::format("'{} --help' lists what it takes", full_name(verb)));
}

}  // namespace

Result<> take_operand(const Verb& verb, std::span<const VerbFlag> flags, const std::string& word,
                      Options& options) {
    const auto declared = std::ranges::find_if(flags, &VerbFlag::is_operand);
    const bool chooses_job = std::ranges::any_of(flags, &VerbFlag::chooses_job);
    const bool takes_files = verb.operands == Operands::files;
    if (chooses_job && looks_like_job_id(word) && !(takes_files && exists(word)))
        return take_job(word, options.typed);
    if (declared != flags.end() && !options.typed.has(declared->name)) {
        options.typed.add(declared->name, word);
    } else if (takes_files) {
        options.files.push_back(word);
    } else if ((word.contains(".jsonl") || word.ends_with(".zst")) && find_flag(flags, "--from") != nullptr) {
        options.typed.add("--from", word);
    } else {
        return refuse(verb, word, chooses_job);
    }
    return {};
}

}  // namespace ranktop::cli
