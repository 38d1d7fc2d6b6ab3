#include "fleet/agent_file.hpp"

#include <elf.h>
#include <sys/stat.h>

#include <cstring>

#include <fmt/core.h>

#include "base/fd.hpp"

namespace ranktop::fleet {
namespace {

constexpr std::string_view stamp_mark = "@(#)ranktop-agent ";  // As cmake/stamp.cmake writes it.
constexpr std::size_t max_stamp_length = 64;
constexpr std::size_t max_program_size = std::size_t{512} << 20;
constexpr auto nowhere = std::string_view::npos;

std::optional<Elf64_Ehdr> header_of(std::string_view bytes) {
    Elf64_Ehdr header{};
    if (bytes.size() < sizeof header || !bytes.starts_with(ELFMAG)) return std::nullopt;
    std::memcpy(&header, bytes.data(), sizeof header);
    const bool is_program = header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ehsize == sizeof header &&
                            (header.e_type == ET_EXEC || header.e_type == ET_DYN);
    return is_program ? std::optional(header) : std::nullopt;
}

/// The innermost whole executable in `file` that holds the byte at `offset`. Linkers end one with its table
/// of sections.
std::string_view executable_around(std::string_view file, std::size_t offset) {
    for (auto start = offset; start > 0 && (start = file.rfind(ELFMAG, start - 1)) != nowhere;) {
        const auto rest = file.substr(start);
        const auto header = header_of(rest);
        if (!header || header->e_shoff > rest.size()) continue;
        const auto size = header->e_shoff + std::size_t{header->e_shnum} * header->e_shentsize;
        if (size <= rest.size() && start + size > offset) return rest.substr(0, size);
    }
    return {};
}

}  // namespace

std::optional<ProgramFile> ProgramFile::of(const std::string& file) {
    struct stat status{};
    auto path = real_path_of_file(file);
    if (!path.starts_with('/') || ::stat(file.c_str(), &status) != 0) return std::nullopt;
    return ProgramFile{std::move(path), status.st_size, status.st_mtime};
}

std::string_view AgentFile::machine() const {
    switch (header_of(bytes).value_or(Elf64_Ehdr{}).e_machine) {
        case EM_X86_64: return "x86_64";
        case EM_AARCH64: return "aarch64";
        default: return {};
    }
}

std::string_view AgentFile::stamp() const {
    // A viewer also holds the mark alone, for this very search.
    for (auto rest = bytes;
         const auto* found = ::memmem(rest.data(), rest.size(), stamp_mark.data(), stamp_mark.size());) {
        rest.remove_prefix(static_cast<const char*>(found) - rest.data() + stamp_mark.size());
        const auto text = rest.substr(0, max_stamp_length);
        const auto stamp = text.substr(0, text.find_first_not_of("0123456789abcdef.+"));
        if (stamp.contains('+')) return stamp;
    }
    return {};
}

Result<AgentFile> read_agent_file(const std::string& path, const AgentFile& own) {
    const auto remedy = fmt::format("give the 'ranktop' program of version {} for the hosts' processor",
                                    own.stamp().substr(0, own.stamp().find('+')));
    const auto program = ProgramFile::of(path);
    if (!program) return fail(fmt::format("there is no file '{}'", path), remedy);
    auto content = read_file(path, max_program_size);
    if (!content) return fail(content.error().cause, remedy);

    const auto owner = std::make_shared<const std::string>(std::move(*content));
    const auto stamp = AgentFile{.bytes = *owner}.stamp();
    AgentFile agent{.owner = owner};
    if (!stamp.empty() && header_of(*owner))
        agent.bytes = executable_around(*owner, stamp.data() - owner->data());
    if (agent.bytes.empty()) return fail(fmt::format("'{}' is not a whole ranktop program", path), remedy);
    if (stamp != own.stamp()) {
        return fail(fmt::format("'{}' is ranktop {}, but this is {}", path, stamp, own.stamp()),
                    "take both programs from one release, or build both from the same source");
    }
    if (agent.machine().empty())
        return fail(fmt::format("'{}' is for a processor that ranktop does not support", path), remedy);
    if (agent.bytes.data() != owner->data()) agent.program = program;
    return agent;
}

}  // namespace ranktop::fleet
