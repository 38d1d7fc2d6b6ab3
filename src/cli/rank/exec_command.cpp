#include <cstdlib>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "dist/torch_variables.hpp"

namespace ranktop::cli {
namespace {

Result<int> run_exec(const Options& options) {
    const auto environment = Environment::of_this_process();
    RANKTOP_LET(place, dist::read_own_place(environment));
    RANKTOP_LET(variables, torch_variables(environment, place, options.timeout));
    if (!variables.warning.empty()) report({variables.warning});
    for (const auto& [name, value] : variables.settings) ::setenv(name.c_str(), value.c_str(), 1);
    return options.typed.has("--readable") ? become_readable_command(options.command)
                                           : become_command(options.command);
}

}  // namespace

Verb exec_verb() {
    constexpr const char* examples = R"(Examples:
  srun ranktop exec -- python train.py
  mpirun -n 16 ranktop exec --readable -- python train.py

Exports RANK, LOCAL_RANK, WORLD_SIZE, LOCAL_WORLD_SIZE, MASTER_ADDR and MASTER_PORT as torchrun would.
The last two stay as they are if you have set them. MPI is left for the command to initialise.)";
    return {.name = "exec",
            .help = "Run a command with torchrun's variables, under any launcher",
            .examples = examples,
            .flags = {{"--readable", "", "Also do what 'ranktop run' does"},
                      {"--timeout", "SECONDS", "The longest wait for the other ranks (default 60)"}},
            .operands = Operands::command,
            .rewrite =
                [](Arguments& typed) {
                    if (!typed.has("--timeout")) typed.add("--timeout", "60");
                },
            .become = run_exec};
}

}  // namespace ranktop::cli
