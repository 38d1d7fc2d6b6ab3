#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <tuple>

#include <fmt/core.h>

#include "base/environment.hpp"
#include "base/files.hpp"
#include "cli/commands.hpp"
#include "cli/embedded.hpp"
#include "cli/output.hpp"
#include "fleet/agent_image.hpp"

namespace ranktop::cli {
namespace {

std::optional<std::string> place_shim(const std::string& parent) {
    // LD_PRELOAD cannot hold a space or a colon.
    if (!parent.starts_with('/') || parent.find_first_of(" :$") != std::string::npos) return std::nullopt;
    const auto folder = parent + "/ranktop";
    ::mkdir(parent.c_str(), S_IRWXU);
    ::mkdir(folder.c_str(), S_IRWXU);
    if (!is_private(folder, S_IFDIR)) return std::nullopt;

    const auto shim = shim_image();
    const auto path = fmt::format("{}/readable-{:08x}.so", folder, fleet::posix_checksum(shim));
    const auto is_ours = [&] {
        return is_private(path, S_IFREG) && read_file(path, shim.size()) == std::string(shim);
    };
    if (!is_ours()) std::ignore = replace_file(path, shim, S_IRWXU);
    // The second test fails on a file system that is mounted noexec.
    return is_ours() && ::access(path.c_str(), X_OK) == 0 ? std::optional(path) : std::nullopt;
}

bool is_out_of_others_hands(std::filesystem::path folder) {
    for (; folder.has_relative_path(); folder = folder.parent_path()) {
        struct stat status{};
        if (::stat(folder.c_str(), &status) != 0) continue;
        if ((status.st_uid != 0 && status.st_uid != ::geteuid()) ||
            (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
            return false;
    }
    return true;
}

// Never below /tmp, or any folder that others may write to: launchers pass LD_PRELOAD on to other hosts,
// where another user could have taken that path. The home needs no such test, as login scripts come from
// there too.
void preload_shim() {
    const auto environment = Environment::of_this_process();
    const auto home = environment.text("HOME");
    const auto named_by = [&](std::string_view variable) {
        const auto folder = environment.text(variable);
        std::error_code ignored;
        return is_out_of_others_hands(folder) &&
                       is_out_of_others_hands(std::filesystem::weakly_canonical(folder, ignored))
                   ? folder
                   : "";
    };
    for (const auto& parent :
         {named_by("XDG_CACHE_HOME"), home.empty() ? "" : home + "/.cache", named_by("XDG_RUNTIME_DIR")}) {
        const auto shim = place_shim(parent);
        if (!shim) continue;
        const auto others = environment.text("LD_PRELOAD");
        if (!others.contains(*shim))
            ::setenv("LD_PRELOAD", (others.empty() ? *shim : others + ':' + *shim).c_str(), 1);
        return;
    }
    report(
        {"the command will be readable, but not its children: there is no folder for the library that sees "
         "to them",
         "set XDG_CACHE_HOME to a folder of yours that is not below a shared one, nor mounted noexec"});
}

}  // namespace

int become_readable_command(const std::vector<std::string>& command) {
    ::prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0,
            0);  // It fails where there is no Yama, and is not needed there.
    preload_shim();
    return become_command(command);
}

int become_command(const std::vector<std::string>& command) {
    ::execvp(command.front().c_str(), c_strings(command).data());
    auto error = fail_errno("cannot run " + command.front()).error();
    error.remedy = "check the command after --";
    report(error);
    return error.code == ENOENT ? 127 : 126;
}

Verb run_verb() {
    constexpr const char* examples = R"(Examples:
  ranktop run -- torchrun --nproc-per-node 8 train.py
  mpirun -n 64 ranktop run -- python train.py
  srun ranktop run -- ./solver

Needed only where kernel.yama.ptrace_scope is 1, as on Ubuntu. Any process of yours may then read and
trace the command and its children, as it could at scope 0. Other users gain nothing.)";
    return {.name = "run",
            .help = "Start a job that ranktop may read where ptrace is restricted",
            .examples = examples,
            .operands = Operands::command,
            .become = [](const Options& options) -> Result<int> {
                return become_readable_command(options.command);
            }};
}

}  // namespace ranktop::cli
