#include "cli/about/completion.hpp"
#include "cli/output.hpp"

namespace ranktop::cli {
namespace {

Result<int> run_completions(EventLoop& /*loop*/, const Options& options) {
    if (!options.typed.has("SHELL"))
        return bad_usage("'completions' takes a shell: bash, zsh or fish",
                         "write it like: ranktop completions bash");
    RANKTOP_LET(shell, options.typed.one_of("SHELL", {"bash", "zsh", "fish"}));
    if (shell == "zsh") return done(print(zsh_completion(verbs())));
    if (shell == "fish") return done(print(fish_completion(verbs())));
    return done(print(bash_completion(verbs())));
}

}  // namespace

Verb completions_verb() {
    constexpr const char* examples = R"(Examples:
  source <(ranktop completions bash)    in ~/.bashrc
  source <(ranktop completions zsh)     in ~/.zshrc, after compinit
  ranktop completions fish | source     in ~/.config/fish/config.fish)";
    return {.name = "completions",
            .help = "Print a script with which a shell completes ranktop's words",
            .examples = examples,
            .flags = {{"SHELL", "bash|zsh|fish", "The shell that will read it"}},
            .formats = {"text"},
            .run = run_completions};
}

}  // namespace ranktop::cli
