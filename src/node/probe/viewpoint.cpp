#include "node/probe/viewpoint.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/child_process.hpp"
#include "base/text.hpp"
#include "base/word_patterns.hpp"
#include "model/probe_report.hpp"
#include "model/sighting.hpp"
#include "node/procfs/maps.hpp"
#include "node/target/present_environment.hpp"

namespace ranktop::probe {
namespace {

/// The length at which `present_environment` cuts an entry.
constexpr std::size_t cut_length = 512;

Environment with_whole_values(const Environment& present, const Environment& first) {
    std::string block;
    for (const auto& entry : present.entries()) {
        const auto continues = [&](const std::string& whole) { return whole.starts_with(entry); };
        if (entry.size() < cut_length) {
            block += entry;
        } else if (const auto whole = std::ranges::find_if(first.entries(), continues);
                   whole != first.entries().end()) {
            block += *whole;
        } else {
            block.append(entry).append("...");
        }
        block += '\0';
    }
    return Environment(block);
}

/// `libnccl` for libnccl.so.2, and for libnccl-1a2b3c4d.so.2 as wheels rename it.
std::string library_name(std::string_view path) {
    auto name = base_name(path);
    name = name.substr(0, std::min(name.find(".so"), name.find(".cpython-")));
    const auto dash = name.rfind('-');
    const auto suffix = dash == std::string_view::npos ? "" : name.substr(dash + 1);
    const bool is_hash = suffix.size() == 8 && parse_number<std::uint32_t>(suffix, 16);
    const bool is_version =
        !suffix.empty() && suffix.find_first_not_of("0123456789.") == std::string_view::npos;
    return std::string(is_hash || is_version ? name.substr(0, dash) : name);
}

bool has_our_root(const procfs::ProcessDir& process) {
    struct stat ours{};
    struct stat theirs{};
    return ::stat("/", &ours) == 0 && ::fstatat(process.descriptor(), "root", &theirs, 0) == 0 &&
           ours.st_ino == theirs.st_ino && ours.st_dev == theirs.st_dev &&
           read_link("/proc/self/ns/mnt") == read_link("ns/mnt", process.descriptor());
}

}  // namespace

std::string Viewpoint::find_on_path(const std::vector<std::string_view>& names) const {
    for (const auto entry : split(first_environment.get("PATH").value_or("/usr/bin:/bin"), ':')) {
        // What is found may be run, and our current folder may be anybody's.
        if (!is_rank && !entry.starts_with('/')) continue;
        for (const auto name : names) {
            auto path = path_from(path_from(folder, entry), name);
            if (::access(files.outer_path(path).c_str(), X_OK) == 0 && !files.try_list(path)) return path;
        }
    }
    return {};
}

std::string Viewpoint::loaded(std::string_view patterns) const {
    for (const auto& [name, path] : libraries) {
        if (fits_pattern(name, patterns)) return path;
    }
    return {};
}

std::string Viewpoint::proc_file(std::string_view name) const {
    return machine.read(fmt::format("/proc/{}/{}", pid, name), std::size_t{4} << 20);
}

Viewpoint own_viewpoint(Environment environment) {
    return {.pid = ::getpid(),
            .environment = environment,
            .first_environment = std::move(environment),
            .folder = read_link("/proc/self/cwd").value_or("/")};
}

Result<Viewpoint> viewpoint_of_rank(ProcessId id, std::string python_version) {
    RANKTOP_LET(process, procfs::ProcessDir::open(id));
    const auto block = process.read("environ");
    if (!block && (block.error().code == EACCES || block.error().code == EPERM))
        return fail("its environment may not be read", "run ranktop as the job's owner, or with --sudo");
    const auto program = read_link("exe", process.descriptor());
    if (!block || !program) return fail("it has ended");

    Viewpoint viewpoint{
        .pid = id.pid,
        .is_rank = true,
        .files = has_our_root(process) ? FileTree() : FileTree(fmt::format("/proc/{}/root", id.pid)),
        .first_environment = Environment(*block),
        .folder = read_link("cwd", process.descriptor()).value_or("/"),
        .program = *program,
        .arguments = process.arguments().value_or(std::vector<std::string>{}),
        .python_version = std::move(python_version)};
    const auto present = target::present_environment(id);
    viewpoint.environment_is_present = !present.empty();
    viewpoint.environment = present.empty() ? viewpoint.first_environment
                                            : with_whole_values(present, viewpoint.first_environment);
    // A process that sets its title writes over the first.
    if (!viewpoint.first_environment.has("PATH")) viewpoint.first_environment = viewpoint.environment;
    for (auto& file : procfs::parse_mapped_programs(process.read("maps").value_or(""))) {
        if (base_name(file.path).contains(".so"))
            viewpoint.libraries.emplace(library_name(file.path), file.path);
    }
    return viewpoint;
}

Result<std::string> output_of(const Viewpoint& viewpoint, std::vector<std::string> words, Deadline deadline) {
    Command command{.words = std::move(words), .environment = viewpoint.environment};
    // With a rank's variables it would otherwise pass for a rank.
    command.environment.set(own_process_variable, "1");
    command.environment.set("PYTHONDONTWRITEBYTECODE", "1");
    const auto& program = command.words.front();
    EventLoop loop;
    auto result = run_command(loop, command, deadline);
    if (!result && result.error().code == ETIMEDOUT)
        return std::unexpected(Error{program + " did not answer in time", "raise --timeout", ETIMEDOUT});
    if (!result) return std::unexpected(result.error());
    if (result->status == 0) return std::move(result->output);
    const auto complaints = split_words(result->errors, "\r\n");
    return fail(fmt::format("{} ended with status {}{}{}", program, result->status,
                            complaints.empty() ? "" : ": ",
                            complaints.empty() ? "" : trim(complaints.back()).substr(0, 1000)));
}

}  // namespace ranktop::probe
