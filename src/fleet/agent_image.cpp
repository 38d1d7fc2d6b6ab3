#include "fleet/agent_image.hpp"

#include <sys/mman.h>
#include <sys/utsname.h>

#include <array>

#include <fmt/core.h>

#include "model/sighting.hpp"
#include "wire/lines.hpp"

namespace ranktop::fleet {
namespace {

// The file is unlinked before it is filled, and used only through its descriptor: nobody else can swap it,
// and nothing stays if we are killed. Room is taken with zeros first, because standard input can be read only
// once. The braces make sh read the whole script before it runs any, so that it does not take the agent for
// more script.
constexpr std::string_view script_template = R"sh({{
PATH=$PATH:/usr/bin:/bin; umask 077; export {marker}=1
say() {{ printf '\n{mark}!%s\n' "$*"; }}
say here "${{1:-$SLURMD_NODENAME}}"
machine=$(uname -m); [ "$machine" = {machine} ] || {{ say arch "$machine"; exit 0; }}
f=/proc/self/fd/7
for d in /dev/shm "$XDG_RUNTIME_DIR" "$TMPDIR" /tmp /var/tmp "$HOME" .; do
  [ -d "$d" ] && t=$(mktemp "$d/.ranktop.XXXXXXXX" 2>/dev/null) || continue
  exec 7<"$t"; rm -f "$t"
  {{ [ -O $f ] && chmod 700 $f && [ -x $f ] && head -c {size} /dev/zero >$f; }} 2>/dev/null || continue
  say send
  head -c {size} 1<>$f
  [ "$(cksum <$f)" = "{sum} {size}" ] || {{ say damaged; exit 0; }}
  exec $f
done
say no-room; exit 0
}}
)sh";

constexpr auto checksum_table = [] {
    std::array<std::uint32_t, 256> table{};
    for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
        std::uint32_t sum = byte << 24;
        for (int bit = 0; bit < 8; ++bit) sum = (sum << 1) ^ ((sum >> 31) * 0x04c11db7);
        table[byte] = sum;
    }
    return table;
}();

}  // namespace

Result<Command> AgentImage::command_here() {
    if (!in_memory_) {
        Fd file(::memfd_create("ranktop-agent", MFD_CLOEXEC));
        if (!file) return fail_errno("memfd_create");
        RANKTOP_TRY(write_all(file.get(), bytes_));
        in_memory_ = std::move(file);
    }
    Command command{.words = {"ranktop-agent"}, .program = fmt::format("/proc/self/fd/{}", in_memory_.get())};
    command.environment.set(own_process_variable, "1");
    return command;
}

const std::string& AgentImage::script() {
    if (!script_.empty()) return script_;
    utsname system{};
    ::uname(&system);
    script_ =
        fmt::format(fmt::runtime(script_template), fmt::arg("marker", own_process_variable),
                    fmt::arg("mark", wire::line_mark), fmt::arg("machine", std::string_view(system.machine)),
                    fmt::arg("size", bytes_.size()), fmt::arg("sum", posix_checksum(bytes_)));
    return script_;
}

std::shared_ptr<const std::string> AgentImage::payload() {
    if (!payload_) payload_ = std::make_shared<const std::string>(bytes_);
    return payload_;
}

std::uint32_t posix_checksum(std::string_view bytes) {
    std::uint32_t sum = 0;
    const auto add = [&](unsigned char byte) { sum = (sum << 8) ^ checksum_table[(sum >> 24) ^ byte]; };
    for (const char byte : bytes) add(byte);
    for (auto length = bytes.size(); length != 0; length >>= 8) add(length & 0xff);
    return ~sum;
}

}  // namespace ranktop::fleet
