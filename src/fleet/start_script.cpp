#include "fleet/start_script.hpp"

#include <vector>

#include <fmt/core.h>

#include "base/shell.hpp"
#include "model/sighting.hpp"
#include "wire/lines.hpp"

namespace ranktop::fleet {
namespace {

// The outer braces make sh read the whole script before it runs any, so that it does not take the agent for
// more script. The system's folders come first in PATH, as the user's may be on a mount that hangs.
// It runs on every host, so it starts few programs: `uname` is only for kernels before 6.1.
//
// `look` takes the file's size and time, then every folder from the root down, then the file. Each must
// belong to root or to us, and be writable by nobody else unless it is a sticky folder; a link's mode fails
// that. Then no other user has put the file there or can change it. One `stat` tells all, from the top down,
// so nothing can be swapped between two checks. The program itself then compares the stamp.
//
// A sent agent goes into a file that is unlinked before it is filled, and used only through its descriptor:
// nobody else can swap it, and nothing stays if we are killed. The file is made only once the agent begins to
// arrive, from when on `Link::close` sends no signal that could fall before the unlinking. Room is taken with
// zeros first, because standard input can be read only once. The agent is taken in pieces, each with the
// notice `got`, so that a transfer to many hosts at once does not look like silence.
constexpr std::string_view script_template = R"sh({{
path=$PATH; PATH=/usr/bin:/bin:$PATH; umask 077; export {marker}=1
say() {{ printf '\n{mark}!%s\n' "$*"; }}
look() {{
  say look; wanted=$1; shift; me=
  facts=$(LC_ALL=C stat -c %u:0%a:%s:%Y /proc/self/ "$@" 2>/dev/null) || return
  for fact in $facts; do
    owner=${{fact%%:*}}; fact=${{fact#*:}}; mode=${{fact%%:*}}
    [ "$me" ] || {{ me=$owner; continue; }}
    [ "$owner" = 0 ] || [ "$owner" = "$me" ] || return
    [ $((mode & 022)) = 0 ] || {{ [ $# != 1 ] && [ $((mode & 01000)) != 0 ]; }} || return
    program=$1; shift
  done
  [ "${{fact#*:}}" = "$wanted" ] && [ -x "$program" ] && PATH=$path && exec "$program" {flag} {stamp}
}}
receive() {{
  while [ "$length" -gt 0 ]; do
    piece=$((length < 262144 ? length : 262144)); length=$((length - piece))
    head -c $piece; say got >&8
  done
}}
take() {{
  case $form in
    *.zst) receive | zstd -dq 1<>$f;;
    *) receive 1<>$f; [ "$(cksum <$f)" = "$sum $size" ];;
  esac
}}
say here "${{1:-$SLURMD_NODENAME}}"
read -r form 2>/dev/null </proc/sys/kernel/arch || form=$(uname -m)
case $form in
{cases}  *) say arch "$form"; exit 0;;
esac
[ -x /usr/bin/zstd ] && form=$form.zst
say send $form
while read -r mark name length sum || exit 0; [ "$mark $name" != "{mark}= $form" ]; do
  [ "$mark" != {mark}= ] || head -c "$length" >/dev/null
done
f=/proc/self/fd/7
for d in /dev/shm "$XDG_RUNTIME_DIR" "$TMPDIR" /tmp /var/tmp "$HOME" .; do
  [ -d "$d" ] || continue
  trap '' HUP INT TERM
  t=$(mktemp "$d/.ranktop.XXXXXXXX" 2>/dev/null) && exec 7<"$t" && rm -f "$t"
  trap - HUP INT TERM
  {{ [ "$t" ] && [ -O $f ] && chmod 700 $f && [ -x $f ] && head -c $size /dev/zero >$f; }} 2>/dev/null || continue
  take 8>&1 || {{ say damaged; exit 0; }}
  PATH=$path; exec $f
done
say no-room; exit 0
}}
)sh";

std::string look_at(const ProgramFile& program) {
    std::vector<std::string> words{"look", fmt::format("{}:{}", program.size, program.modified), "/"};
    for (auto slash = program.path.find('/', 1); slash != std::string::npos;
         slash = program.path.find('/', slash + 1))
        words.push_back(program.path.substr(0, slash));
    words.push_back(program.path);
    return quote_command(words);
}

}  // namespace

std::string start_script(std::span<const AgentFile> agents, Delivery delivery) {
    std::string cases;
    for (const auto& agent : agents) {
        const bool may_share = delivery == Delivery::shared_or_sent && agent.program;
        cases += fmt::format("  '{}') size={}; {};;\n", agent.machine(), agent.bytes.size(),
                             may_share ? look_at(*agent.program) : ":");
    }
    return fmt::format(fmt::runtime(script_template), fmt::arg("marker", own_process_variable),
                       fmt::arg("mark", wire::line_mark), fmt::arg("flag", be_agent_flag),
                       fmt::arg("stamp", agents.back().stamp()), fmt::arg("cases", cases));
}

}  // namespace ranktop::fleet
