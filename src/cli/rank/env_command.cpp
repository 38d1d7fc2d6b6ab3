#include <sys/stat.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/files.hpp"
#include "base/json_writer.hpp"
#include "base/own_file.hpp"
#include "base/shell.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "dist/facts.hpp"
#include "dist/torch_variables.hpp"
#include "model/host_list.hpp"

namespace ranktop::cli {
namespace {

using dist::Facts;
using dist::Hosts;
using dist::Place;

Facts facts_of(const Environment& environment, const Place& place, const dist::Devices& devices) {
    Facts all;
    for (auto group : {position_facts(place), layout_facts(place), dist::site_facts(environment, place.host),
                       device_facts(devices)}) {
        std::ranges::move(group, std::back_inserter(all));
    }
    return all;
}

std::string as_json(const Facts& facts, const Place& place) {
    JsonWriter json;
    json.open_object().key("schema").value(1);
    for (const auto& [name, value, source, assumed] : facts) {
        json.key(name);
        if (const auto* number = std::get_if<int>(&value)) {
            json.value(*number);
        } else if (const auto* text = std::get_if<std::string>(&value)) {
            json.string(*text);
        } else if (const auto* hosts = std::get_if<Hosts>(&value);
                   hosts != nullptr || name.ends_with("hosts")) {
            json.strings(hosts == nullptr ? Hosts{} : *hosts);
        } else {
            json.null();
        }
    }
    json.key("sources").open_object();
    for (const auto& fact : facts) json.key(fact.name).string_or_null(fact.source);
    json.close_object().key("assumed").open_array();
    for (const auto& fact : facts) {
        if (fact.assumed) json.string(fact.name);
    }
    json.close_array().key("disagreements").strings(place.disagreements);
    return std::move(json.close_object()).take() + '\n';
}

std::string value_text(const dist::Fact& fact) {
    if (const auto* number = std::get_if<int>(&fact.value)) return std::to_string(*number);
    if (const auto* text = std::get_if<std::string>(&fact.value)) return printable(*text);
    if (const auto* hosts = std::get_if<Hosts>(&fact.value)) return compress_hosts(*hosts);
    const bool may_lack =
        fact.name == "launcher" || fact.name == "scheduler" || fact.name == "allocated_hosts";
    return may_lack ? "none" : "unknown";
}

std::string as_text(const Facts& facts, const Place& place) {
    std::string text;
    for (const auto& fact : facts) {
        const auto line = fmt::format("{:<22} {:<16} {}{}", fact.name, value_text(fact), fact.source,
                                      fact.assumed ? " (assumed)" : "");
        text.append(trim(line)).append("\n");
    }
    for (const auto& other : place.disagreements) text += fmt::format("{:<22} {}\n", "not used", other);
    return place.is_alone() ? text : text + '\n';
}

Result<std::string> as_exports(const Environment& environment, const Place& place, Duration patience) {
    RANKTOP_LET(variables, torch_variables(environment, place, patience));
    if (!variables.warning.empty()) report({variables.warning});
    std::string text;
    for (const auto& [name, value] : variables.settings)
        text += fmt::format("export {}={}\n", name, quote_command(std::span(&value, 1)));
    return text;
}

void ask_the_other_ranks(const Environment& environment, Place& place, Duration patience) {
    if (!place.needs_meeting() || !place.launcher_in_sight) return;
    const auto attendance = meet(environment, place, place.host, "env", Clock::now() + patience);
    if (!attendance) return report(attendance.error());
    const auto absent = attendance->absent();
    if (absent.empty()) return place.learn(attendance->host_of_rank, "the other ranks");
    report(
        {"the job's hosts are not known for sure, as these ranks did not tell theirs: " + absent.to_string(),
         "run this on all ranks; if the hosts share no home folder, set RANKTOP_SHARED_DIR"});
}

Result<> write_hostfile(const std::string& path, const Place& place) {
    const auto& hosts = place.allocation ? place.allocation : place.hosts;
    if (!hosts)
        return fail("there is no allocation, and the job's hosts are not known", "run this inside a job");
    const auto text = join(*hosts, "\n") + '\n';
    RANKTOP_TRY(follow_own_links(path));
    // A link, a pipe or /dev/stdout must not be replaced.
    struct stat status{};
    const bool is_new = ::lstat(path.c_str(), &status) != 0;
    if (is_new || S_ISREG(status.st_mode)) {
        RANKTOP_TRY(replace_file(path, text, is_new ? 0644 : status.st_mode & 0777));
        return {};
    }
    RANKTOP_LET(file, open_own_file(path, O_WRONLY | O_TRUNC));
    return write_all(file.get(), text);
}

Result<int> run_env(const Options& options) {
    RANKTOP_LET(hostfile, options.typed.text("--write-hostfile"));
    const auto environment = Environment::of_this_process();
    dist::Sourced<Hosts> listed;
    if (options.typed.has("--hostfile")) listed = {dist::each_once(options.selection.hosts), "--hostfile"};
    RANKTOP_LET(place, dist::read_own_place(environment, listed));
    RANKTOP_LET(devices, dist::read_devices(environment));

    const bool wants_exports = options.format == "shell";
    const auto unaided = place;
    const bool needs_hosts = !hostfile.empty() && !place.allocation;
    if (!wants_exports || needs_hosts) ask_the_other_ranks(environment, place, options.timeout);
    if (!hostfile.empty()) RANKTOP_TRY(write_hostfile(hostfile, place));

    if (wants_exports) {
        RANKTOP_LET(exports, as_exports(environment, unaided, options.timeout));
        return done(print(exports));
    }
    if (options.format == "line") return done(print(rank_line(place, *devices.type) + '\n'));
    const auto facts = facts_of(environment, place, devices);
    return done(print(options.wants_json() ? as_json(facts, place) : as_text(facts, place)));
}

}  // namespace

Verb env_verb() {
    constexpr const char* examples = R"help(Examples:
  ranktop env                              each value, and the variable that gave it
  srun ranktop env --format line           one aligned line per rank
  eval "$(ranktop env --format shell)"     in a wrapper script: what 'ranktop exec' exports
  ranktop env --write-hostfile hosts       in a batch script)help";
    return {.name = "env",
            .help = "Print this rank's place in its job",
            .examples = examples,
            .flags = {{"--write-hostfile", "FILE", "Write the allocation's hosts there, each once"},
                      {"--hostfile", "FILE", "Take the allocation's hosts from this file"}},
            .formats = {"text", "json", "shell", "line"},
            .become = run_env};
}

}  // namespace ranktop::cli
