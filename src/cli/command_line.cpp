// The only file that includes CLI11, which is slow to compile.
#include <CLI/CLI.hpp>

#include "cli/option_values.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"

namespace ranktop::cli {
namespace {

constexpr const char* main_examples = R"(Examples:
  ranktop                         the live screen for your job
  ranktop --slurm-job 1234        ... for that Slurm job
  ranktop --hosts node[01-04]     ... for the job on those hosts
  ranktop once --format json      one snapshot, for a script
  ranktop demo                    try it on a small job that hangs

Without a terminal, 'ranktop' acts as 'ranktop once'. On the screen, ? lists the keys.)";

constexpr const char* once_examples = R"(Examples:
  ranktop once                    the stacks of your job, grouped
  ranktop once --threads          with other threads
  ranktop once --native --locals  with C and C++ frames, and variables
  ranktop once --ranks 0-3,8 --details
  ranktop once --pid 4121 --format json

Exits with 0 if any rank was read, and otherwise with 1.)";

constexpr const char* jobs_examples = R"(Examples:
  ranktop jobs                    your jobs here and in Slurm
  ranktop jobs --hosts node[01-04] --format json)";

constexpr const char* run_examples = R"(Usage: ranktop run -- COMMAND [ARGUMENT...]

Examples:
  ranktop run -- torchrun --nproc-per-node 8 train.py
  mpirun -n 64 ranktop run -- python train.py
  srun ranktop run -- ./solver

Needed only where kernel.yama.ptrace_scope is 1, as on Ubuntu. Any process of yours may then read and
trace the command and its children, as it could at scope 0. Other users gain nothing.)";

constexpr const char* demo_examples = R"(Examples:
  ranktop demo                    on the live screen
  ranktop demo | cat              as text

It needs python3, and uses MPI if mpirun is on PATH.)";

/// Declares options on the program and on its commands alike, so that they may stand before or after a
/// command.
class Declarer {
public:
    Declarer(Options& options, TypedValues& typed) : options_(options), typed_(typed) {}

    void choice(CLI::App& app) {
        const auto* group = "Choosing a job (with nothing: your allocation's job, or your only job)";
        value(app, "--job", "ID", typed_.job, "The job with this id, from 'ranktop jobs'")->group(group);
        list(app, "--pid", "PID", typed_.pids, "A launcher's whole job, or a plain process; may repeat")
            ->group(group);
        value(app, "--prterun-pid", "PID", typed_.prterun_pid, "The job of this mpirun or prterun")
            ->group(group);
        value(app, "--slurm-job", "ID[.STEP]", typed_.slurm_job, "The job in this Slurm job or step")
            ->group(group);
        value(app, "--name", "TEXT", typed_.name, "The job whose command contains TEXT")->group(group);
        list(app, "--hosts", "LIST", typed_.hosts, "The job on these hosts: a,b or node[01-04]")
            ->group(group);
        value(app, "--hostfile", "FILE", typed_.hostfile, "The job on the hosts of this file")->group(group);
        value(app, "--rankfile", "FILE", typed_.rankfile, "The job that this Open MPI rankfile lays out")
            ->group(group);
        value(app, "--rsh", "COMMAND", typed_.rsh,
              "Reach hosts by this, not ssh or srun: 'kubectl exec -i {host} --'");
        app.add_flag_callback("--sudo", [this] { options_.sudo = true; }, "Run the agents under 'sudo -n'");
    }

    void stacks(CLI::App& app) {
        value(app, "--ranks", "LIST", typed_.ranks, "Only these ranks: 0-3,8");
        value(app, "--refresh", "SECONDS", typed_.refresh, "Time between snapshots (default 1)");
        app.add_flag_callback("--threads", [this] { options_.threads = true; }, "Show all threads");
        app.add_flag_callback(
            "--details", [this] { options_.details = true; }, "Show pid, memory, command and Python version");
        app.add_flag_callback(
            "--native", [this] { options_.extras.native = true; },
            "Add C, C++ and Fortran frames, and their threads");
        app.add_flag_callback(
            "--locals", [this] { options_.extras.locals = true; },
            "Show variables, and where ranks differ in them");
        app.add_flag_callback(
            "--strings", [this] { options_.extras.locals = options_.extras.strings = true; },
            "Like --locals, with the text of strings, which may be secret");
        app.add_flag_callback(
            "--tasks", [this] { options_.extras.tasks = true; }, "Show suspended asyncio tasks");
        app.add_flag_callback(
            "--no-stop", [this] { options_.may_stop = false; },
            "Never pause a thread; leave out stacks that need it");
        value(app, "--pythonpath", "PATH", ignored_, "Ignored: hosts need no Python for ranktop");
    }

    void general(CLI::App& app) {
        value(app, "--format", "text|json", typed_.format, "The form of the result (default text)");
        value(app, "--timeout", "SECONDS", typed_.timeout,
              "The longest wait for hosts and Slurm (default 10)");
        app.set_version_flag("--version", "ranktop " RANKTOP_VERSION, "Print the version and exit");
    }

    static CLI::Option* value(CLI::App& app, const char* name, const char* kind, TypedValues::Text& text,
                              const char* help) {
        return app
            .add_option_function<std::string>(
                name, [&text](const std::string& typed) { text = typed; }, help)
            ->type_name(kind)
            ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    }

private:
    static CLI::Option* list(CLI::App& app, const char* name, const char* kind,
                             std::vector<std::string>& texts, const char* help) {
        const auto append = [&texts](const CLI::results_t& typed) {
            texts.insert(texts.end(), typed.begin(), typed.end());
            return true;
        };
        return app.add_option(name, append, help)
            ->type_name(kind)
            ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    }

    Options& options_;
    TypedValues& typed_;
    TypedValues::Text ignored_;
};

/// Moves the command that `run` starts out of CLI11's sight, and returns how many arguments are left.
int take_command(std::span<const char* const> arguments, std::vector<std::string>& command) {
    const bool without_dashes =
        arguments.size() > 2 && std::string_view(arguments[1]) == "run" && arguments[2][0] != '-';
    const auto end =
        without_dashes ? arguments.begin() + 2 : std::ranges::find(arguments, std::string_view("--"));
    if (end != arguments.end()) command.assign(without_dashes ? end : end + 1, arguments.end());
    return static_cast<int>(end - arguments.begin());
}

}  // namespace

std::expected<Options, ExitCode> parse_command_line(int count, const char* const* arguments) {
    Options options;
    TypedValues typed;
    Declarer declare(options, typed);

    CLI::App app("top for distributed jobs: the live stack of every rank, on every host.", "ranktop");
    app.footer(main_examples)->require_subcommand(0, 1);
    const auto add_verb = [&](const char* name, Options::Verb verb, const char* help, const char* examples) {
        return app.add_subcommand(name, help)
            ->footer(examples)
            ->group("Commands")
            ->callback([&options, verb] { options.verb = verb; });
    };
    auto* once = add_verb("once", Options::Verb::once, "Print one snapshot of a job's stacks", once_examples);
    auto* jobs = add_verb("jobs", Options::Verb::jobs, "List the jobs that can be found", jobs_examples);
    auto* run = add_verb("run", Options::Verb::run,
                         "Start a command so that you may read it where ptrace is restricted", run_examples);
    auto* demo = add_verb("demo", Options::Verb::demo, "Start a small job that hangs, show it, and clean up",
                          demo_examples);
    for (auto* verb : {&app, once, demo}) declare.stacks(*verb);
    Declarer::value(*once, "--repeat", "N", typed.repeat,
                    "Print N snapshots, --refresh apart; as JSON, one per line");
    for (auto* verb : {&app, once, jobs, run, demo}) declare.general(*verb);
    for (auto* verb : {&app, once, jobs}) declare.choice(*verb);

    try {
        app.parse(take_command(std::span(arguments, count), options.command), arguments);
    } catch (const CLI::ParseError& error) {
        if (error.get_exit_code() == 0) return std::unexpected(static_cast<ExitCode>(app.exit(error)));
        report({error.what(), "see 'ranktop --help'"});
        return std::unexpected(exit_bad_usage);
    }
    if ((options.verb == Options::Verb::run) == options.command.empty()) {
        report({"'run' takes a command after --, and nothing else does",
                "write it like: ranktop run -- python train.py"});
        return std::unexpected(exit_bad_usage);
    }
    if (const auto applied = apply_values(typed, options); !applied) {
        report(applied.error());
        return std::unexpected(exit_bad_usage);
    }
    if (const auto applied = apply_files(typed, options.selection); !applied) {
        report(applied.error());
        return std::unexpected(exit_failed);
    }
    return options;
}

}  // namespace ranktop::cli
