#include "dist/ancestry.hpp"

#include <unistd.h>

#include "base/fd.hpp"
#include "base/text.hpp"
#include "launch/programs.hpp"

namespace ranktop::dist {
namespace {

constexpr int max_depth = 64;
constexpr std::size_t max_file_size = std::size_t{8} << 20;

int parent_of(const std::string& folder) {
    const auto stat = read_file(folder + "stat", max_file_size).value_or("");
    const auto fields = split_words(std::string_view(stat).substr(stat.rfind(')') + 1));
    return fields.size() < 2 ? 0 : parse_number<int>(fields[1]).value_or(0);
}

}  // namespace

Ancestry read_ancestry() {
    Ancestry ancestry;
    int pid = ::getppid();
    for (int depth = 0; depth < max_depth && pid > 0; ++depth) {
        const auto folder = "/proc/" + std::to_string(pid) + '/';
        const auto command = read_file(folder + "cmdline", max_file_size).value_or("");
        const auto words = split_words(command, std::string_view("\0", 1));
        std::vector<std::string> arguments(words.begin(), words.end());
        const auto program = launch::recognise_program(arguments);
        if (program.role == launch::Role::launcher || program.role == launch::Role::daemon) {
            ancestry.arguments = std::move(arguments);
            ancestry.executable = read_link(folder + "exe").value_or("");
            ancestry.environment = Environment(read_file(folder + "environ", max_file_size).value_or(""));
            break;
        }
        ancestry.through_a_prompt |= launch::is_interactive_shell(program, arguments);
        pid = parent_of(folder);
    }
    return ancestry;
}

}  // namespace ranktop::dist
