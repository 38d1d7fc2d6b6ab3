#include <sys/mman.h>

#include "base/child_process.hpp"
#include "cli/about/manual_page.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"

namespace ranktop::cli {
namespace {

Result<int> become_manual(const Options& /*options*/) {
    const auto page = manual_page(verbs());
    if (!has_terminal()) return done(print(page));
    if (!find_program("man"))
        return fail("showing the manual needs man, which is not on PATH", "see 'ranktop --help' instead");
    const Fd file(::memfd_create("ranktop.1", 0));
    if (!file) return fail_errno("memfd_create");
    RANKTOP_TRY(write_all(file.get(), page));
    return become_command({"man", "-l", "/proc/self/fd/" + std::to_string(file.get())});
}

}  // namespace

Verb manual_verb() {
    constexpr const char* examples = R"(Examples:
  ranktop manual                  read it
  ranktop manual > ranktop.1      save it, for a folder on MANPATH)";
    return {.name = "manual",
            .help = "Show the man page",
            .examples = examples,
            .formats = {"man"},
            .become = become_manual};
}

}  // namespace ranktop::cli
