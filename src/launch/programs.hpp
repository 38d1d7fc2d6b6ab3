#pragma once

#include <span>
#include <string>
#include <string_view>

namespace ranktop::launch {

enum class Role {
    program,       ///< Anything else: it may be a rank.
    launcher,      ///< What the user starts: mpirun, torchrun.
    daemon,        ///< What a launcher starts on each host: orted, slurmstepd.
    remote_shell,  ///< ssh and its kin.
    wrapper,       ///< Runs the rest of its command line: a shell, numactl, nsys.
    utility,       ///< What wrapper scripts run beside the program: tee, sleep.
    helper,        ///< What Python's multiprocessing starts.
};

/// What a command line runs.
struct Program {
    /// The file's name; for Python, the script's or the module's, or the text after `-c`.
    std::string name;
    Role role = Role::program;
    bool python = false;
    /// For a launcher: its row in the table of launchers. Empty if its name does not tell.
    std::string_view launcher;
};

Program recognise_program(std::span<const std::string> arguments);

/// Whether the command line is that of a shell that runs neither a script nor `-c`.
bool is_interactive_shell(const Program& program, std::span<const std::string> arguments);

}  // namespace ranktop::launch
