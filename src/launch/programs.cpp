#include "launch/programs.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace ranktop::launch {
namespace {

struct KnownPrograms {
    Role role;
    std::string_view launcher;
    std::string_view names;  ///< With a space before and after each.
};

constexpr std::array known_programs{
    KnownPrograms{Role::launcher, "openmpi", " orterun prterun mpirun.openmpi mpiexec.openmpi "},
    KnownPrograms{Role::launcher, "hydra", " mpiexec.hydra mpirun.mpich mpiexec.mpich "},
    KnownPrograms{Role::launcher, "torchrun", " torchrun torch.distributed.run torch.distributed.launch "},
    KnownPrograms{Role::launcher, "deepspeed",
                  " deepspeed deepspeed.launcher.launch deepspeed.launcher.runner "},
    KnownPrograms{Role::launcher, "horovod", " horovodrun "},
    KnownPrograms{Role::launcher, "mvapich", " mpirun_rsh "},
    KnownPrograms{Role::launcher, "jsrun", " jsrun "},
    KnownPrograms{Role::launcher, "srun", " srun "},
    KnownPrograms{Role::launcher, "", " mpirun mpiexec prun aprun "},
    KnownPrograms{
        Role::daemon, "",
        " orted prted prte hydra_pmi_proxy pmi_proxy hydra_bstrap_proxy mpispawn palsd flux-shell jsmd "
        "slurmstepd slurmstepd: "},
    KnownPrograms{Role::remote_shell, "", " ssh rsh blaunch "},
    KnownPrograms{
        Role::wrapper, "",
        " sh bash dash ash zsh ksh csh tcsh fish env time timeout nice nohup setsid stdbuf sudo su xargs "
        "numactl taskset hwloc-bind chrt ionice prlimit flock unshare script strace ltrace perf gdb nsys "
        "nsys-launcher ncu nvprof rocprof py-spy singularity apptainer starter starter-suid shifter enroot "
        "ch-run bwrap podman docker tini conda mamba micromamba uv pixi poetry pipenv pdm hatch make "
        "ranktop "},
    KnownPrograms{
        Role::utility, "",
        " sleep tee cat tail head grep sed awk gawk mawk ts logger less more vi vim nano top htop watch "
        "nvidia-smi rocm-smi date hostname cp rsync tar gzip mkdir ls ps jq tmux screen squeue scontrol "},
};

const KnownPrograms* find_known(std::string_view name) {
    if (name.empty() || name.contains(' ')) return nullptr;
    const auto spaced = std::string(" ").append(name).append(" ");
    for (const auto& known : known_programs) {
        if (known.names.contains(spaced)) return &known;
    }
    return nullptr;
}

bool is_python(std::string_view name) {
    if (!name.starts_with("python")) return name == "platform-python";
    return name.substr(6).find_first_not_of("0123456789.dmt") == std::string_view::npos;
}

std::string_view python_target(std::span<const std::string> arguments) {
    for (std::size_t i = 1; i < arguments.size(); ++i) {
        const std::string_view word = arguments[i];
        if (!word.starts_with('-')) return base_name(word);
        // Options may be run together, as in `-um`; these four take the rest of the word or the next one.
        const auto letter = word.starts_with("--") ? std::string_view::npos : word.find_first_of("cmWX");
        if (letter == std::string_view::npos) continue;
        auto value = word.substr(letter + 1);
        if (value.empty() && ++i < arguments.size()) value = arguments[i];
        if (word[letter] == 'c' || word[letter] == 'm') return value;
    }
    return {};
}

}  // namespace

Program recognise_program(std::span<const std::string> arguments) {
    if (arguments.empty()) return {};
    // A process that sets its title has it all in one word, and a login shell has a dash before its name.
    std::string_view name = arguments.front();
    name = base_name(arguments.size() == 1 && !name.starts_with('/') ? name.substr(0, name.find(' ')) : name);
    if (name.starts_with('-')) name.remove_prefix(1);

    const bool python = is_python(name);
    if (python) name = python_target(arguments);
    if (python && name.contains("from multiprocessing.")) return {std::string(name), Role::helper, python};
    const auto* known = find_known(name);
    // Intel MPI's mpirun is a shell script.
    if (name.ends_with("sh") && arguments.size() > 1) {
        const auto* script = find_known(base_name(arguments[1]));
        if (known != nullptr && known->role == Role::wrapper && script != nullptr &&
            script->role == Role::launcher)
            known = script;
    }
    if (known == nullptr) return {std::string(name), Role::program, python};
    return {std::string(name), known->role, python, known->launcher};
}

bool is_interactive_shell(const Program& program, std::span<const std::string> arguments) {
    const auto is_option = [](const std::string& word) {
        return word.starts_with('-') && !word.contains('c');
    };
    return program.role == Role::wrapper && program.name.ends_with("sh") && !arguments.empty() &&
           std::ranges::all_of(arguments.subspan(1), is_option);
}

}  // namespace ranktop::launch
