#include "fleet/agent_image.hpp"

#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <tuple>

#include <fmt/core.h>

#include "model/sighting.hpp"
#include "wire/lines.hpp"

namespace ranktop::fleet {
namespace {

constexpr const char* agent_name = "ranktop-agent";

constexpr auto checksum_table = [] {
    std::array<std::uint32_t, 256> table{};
    for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
        std::uint32_t sum = byte << 24;
        for (int bit = 0; bit < 8; ++bit) sum = (sum << 1) ^ ((sum >> 31) * 0x04c11db7);
        table[byte] = sum;
    }
    return table;
}();

Result<Fd> copy_to_memory(std::string_view bytes) {
    Fd file(::memfd_create(agent_name, MFD_CLOEXEC));
    if (!file) return fail_errno("memfd_create");
    RANKTOP_TRY(write_all(file.get(), bytes));
    return file;
}

/// With a checksum, which `zstd -d` verifies. Empty on failure, which the script takes for damage.
std::string compressed(std::string_view bytes) {
    const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
    if (!context) return {};
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    std::string packed(ZSTD_compressBound(bytes.size()), '\0');
    const auto size = ZSTD_compress2(context.get(), packed.data(), packed.size(), bytes.data(), bytes.size());
    packed.resize(ZSTD_isError(size) != 0 ? 0 : size);
    return packed;
}

}  // namespace

AgentImage::AgentImage(AgentFile own, std::vector<AgentFile> others) : agents_(std::move(others)) {
    // Of two for one processor, the last to be named counts.
    std::ranges::reverse(agents_);
    agents_.push_back(std::move(own));
}

Result<Command> AgentImage::command_here() {
    if (!in_memory_) {
        RANKTOP_LET(file, copy_to_memory(agents_.back().bytes));
        in_memory_ = std::move(file);
    }
    Command command{.words = {agent_name}, .program = fmt::format("/proc/self/fd/{}", in_memory_.get())};
    command.environment.set(own_process_variable, "1");
    return command;
}

std::shared_ptr<const std::string> AgentImage::script(Delivery delivery) {
    auto& script = scripts_[delivery];
    if (!script) script = std::make_shared<const std::string>(start_script(agents_, delivery));
    return script;
}

std::shared_ptr<const std::string> AgentImage::parcel(std::string_view form) {
    if (const auto known = parcels_.find(form); known != parcels_.end()) return known->second;
    const bool is_packed = form.ends_with(".zst");
    const auto agent =
        std::ranges::find(agents_, form.substr(0, form.size() - (is_packed ? 4 : 0)), &AgentFile::machine);
    if (agent == agents_.end()) return nullptr;
    const auto body = is_packed ? compressed(agent->bytes) : std::string(agent->bytes);
    // The last line end keeps the next request whole for agents that have listened to all this.
    auto parcel = std::make_shared<const std::string>(
        fmt::format("{}= {} {} {}\n{}\n", wire::line_mark, form, body.size(),
                    is_packed ? 0 : posix_checksum(body), body));
    parcels_.emplace(form, parcel);
    return parcel;
}

void become_agent(const AgentFile& agent, std::string_view stamp) {
    if (stamp == agent.stamp()) {
        const std::vector<std::string> words{agent_name};
        if (const auto file = copy_to_memory(agent.bytes))
            ::fexecve(file->get(), c_strings(words).data(), environ);
    }
    std::ignore = write_all(STDOUT_FILENO, fmt::format("\n{}!unshared\n", wire::line_mark));
}

std::uint32_t posix_checksum(std::string_view bytes) {
    std::uint32_t sum = 0;
    const auto add = [&](unsigned char byte) { sum = (sum << 8) ^ checksum_table[(sum >> 24) ^ byte]; };
    for (const char byte : bytes) add(byte);
    for (auto length = bytes.size(); length != 0; length >>= 8) add(length & 0xff);
    return ~sum;
}

}  // namespace ranktop::fleet
