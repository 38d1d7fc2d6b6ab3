#include "cli/probe/saved.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/json_reader.hpp"
#include "base/text.hpp"
#include "base/typed_file.hpp"
#include "base/word_patterns.hpp"
#include "model/probe_secrets.hpp"

namespace ranktop::cli {
namespace {

using Kind = Fact::Kind;

constexpr const char* remedy = "save one with 'ranktop probe --format json >FILE', or with sysprobe";

constexpr std::size_t max_megabytes = 256;
/// Two bytes of JSON can make a fact of a hundred.
constexpr std::ptrdiff_t max_values = 8'000'000;
/// Members are looked up one by one, and nothing but a listing of names has many.
constexpr std::size_t max_members = 1024;
constexpr std::string_view listings = "*packages *envs *package_origins *libraries nccl.config network";

struct Expectation {
    std::string_view keys;  ///< `[]` stands for an item of a list.
    Kind kind;
};

/// A null may stand for any. Other keys may be of later versions, and are compared as they are.
constexpr std::array expectations{
    Expectation{
        "cpu gpu pytorch packages key_packages envs key_envs nccl mpi limits cgroup shm network rdma probes "
        "libraries ranks[] gpu.details[] nccl.config",
        Kind::record},
    Expectation{"comm_device ranks gpu.devices gpu.details modules", Kind::list},
    Expectation{"hostname error python_version cpu.os cpu.os_release cpu.architecture cpu.model_name "
                "gpu.driver_version "
                "gpu.cuda_version gpu.gpu_topo gpu.devices[] comm_device[] pytorch.pytorch_version "
                "pytorch.pytorch_cuda_* "
                "packages.* key_packages.* envs.* key_envs.* libraries.*",
                Kind::text},
    Expectation{"pytorch.pytorch_device_count rank", Kind::number},
};

std::string_view name_of(Kind kind) {
    constexpr std::array names{"null", "true or false", "a number", "a string", "a list", "an object"};
    return names.at(static_cast<std::size_t>(kind));
}

/// `key` starts afresh at a host and at a rank; `place` is the way from the top of the file.
Result<> check(const Fact& fact, const std::string& key, const std::string& place) {
    for (const auto& [keys, kind] : expectations) {
        if (fact && fact.kind != kind && fits_pattern(key, keys))
            return fail(fmt::format("{}: expected {}, found {}", place, name_of(kind), name_of(fact.kind)));
    }
    if (key == "rank" && fact &&
        static_cast<unsigned>(parse_number<int>(fact.text).value_or(-1)) >= max_job_size)
        return fail(fmt::format("{}: {} is not a rank", place, fact.text));
    if (fact.kind == Kind::record && fact.members.size() > max_members && !fits_pattern(key, listings))
        return fail(fmt::format("{}: more than {} keys", place.empty() ? "the top" : place, max_members));
    const auto dotted = [](const std::string& start, const std::string& name) {
        return start.empty() ? name : start + "." + name;
    };
    for (std::size_t i = 0; i < fact.members.size(); ++i) {
        const auto& member = fact.members[i];
        if (fact.kind == Kind::list) {
            RANKTOP_TRY(check(member, key + "[]", fmt::format("{}[{}]", place, i)));
        } else {
            RANKTOP_TRY(
                check(member, dotted(key == "ranks[]" ? "" : key, member.name), dotted(place, member.name)));
        }
    }
    return {};
}

Result<> check_host(const Fact& host, const std::string& place) {
    const auto where = place.empty() ? "the top" : place;
    if (host.kind != Kind::record)
        return fail(fmt::format("{}: expected an object, found {}", where, name_of(host.kind)));
    if (!host.has("hostname")) return fail(where + ": \"hostname\" is missing");
    const auto is_fact = [](const Fact& member) {
        return fits_pattern(member.name, "error python_version cpu gpu pytorch comm_device *packages *envs");
    };
    if (std::ranges::none_of(host.members, is_fact))
        return fail(where + ": \"cpu\" and all other facts are missing");
    return check(host, "", place);
}

/// For a report that was copied out of a chat or a bug report. Lines keep their numbers.
std::string without_fence(std::string_view text) {
    const auto inside = trim(text);
    const auto first_line_end = inside.find('\n');
    if (!inside.starts_with("```") || !inside.ends_with("\n```")) return std::string(text);
    return std::string(text.substr(0, text.find('`')))
        .append(inside.substr(first_line_end, inside.size() - 3 - first_line_end));
}

Result<std::vector<Fact>> hosts_in(std::string_view text) {
    RANKTOP_LET(document, JsonDocument::parse(text));
    auto top = Fact::from_json(document.root());
    if (top["schema"] && top["schema"].number() != 1)
        return fail(fmt::format("schema: {} is not 1, the only one that this version reads",
                                top["schema"].json().substr(0, 20)));
    if (!top.has("hosts")) {
        RANKTOP_TRY(check_host(top, ""));
        return std::vector{std::move(top)};
    }
    auto& hosts = top.at("hosts");
    if (hosts.kind != Kind::list || hosts.members.empty()) return fail("hosts: expected a list of reports");
    for (std::size_t i = 0; i < hosts.members.size(); ++i)
        RANKTOP_TRY(check_host(hosts.members[i], fmt::format("hosts[{}]", i)));
    return std::move(hosts.members);
}

}  // namespace

Result<std::vector<HostReport>> read_saved_reports(const std::string& path, std::uint64_t salt) {
    RANKTOP_LET(text, read_typed_file(path, max_megabytes));
    if (std::ranges::count(text, ',') > max_values)
        return fail(path + " has more than 8 million values",
                    "save reports of fewer hosts, or without --full");
    auto hosts = hosts_in(without_fence(text));
    if (!hosts)
        return fail(fmt::format("{} is not a valid report: {}", path, mask_shapes(hosts.error().cause)),
                    remedy);
    std::vector<HostReport> reports;
    for (auto& facts : *hosts) {
        for (const auto* key : {"schema", "findings", "file"}) facts.remove(key);
        mask_secrets(facts, salt);
        auto host = facts["hostname"] ? facts["hostname"].text : "unknown";
        reports.push_back({std::move(host), path, std::move(facts)});
    }
    return reports;
}

}  // namespace ranktop::cli
