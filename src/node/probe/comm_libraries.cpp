#include <sys/utsname.h>

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/typed_file.hpp"
#include "base/word_patterns.hpp"
#include "model/probe_report.hpp"
#include "node/probe/embedded_text.hpp"
#include "node/probe/probes.hpp"

namespace ranktop::probe {
namespace {

constexpr std::string_view mpi_libraries =
    "libmpi libmpich libmpi_cray libmpi_gnu* libmpi_intel libmpi_nvidia";

std::vector<std::string> library_folders_below(const std::string& prefix) {
    utsname system{};
    ::uname(&system);
    return {prefix + "/lib", prefix + "/lib64", fmt::format("{}/lib/{}-linux-gnu", prefix, system.machine),
            prefix + "/lib/release"};
}

/// Where the loader looks, as far as that can be told without a program: `first` stands for its run path.
std::vector<std::string> library_folders(const Viewpoint& viewpoint, const std::vector<std::string>& first) {
    std::vector<std::string> folders;
    for (const auto folder :
         split_words(viewpoint.first_environment.get("LD_LIBRARY_PATH").value_or(""), ":"))
        folders.push_back(path_from(viewpoint.folder, folder));
    folders.insert(folders.end(), first.begin(), first.end());
    for (const auto& name : viewpoint.files.list("/etc/ld.so.conf.d")) {
        const auto text = viewpoint.files.read("/etc/ld.so.conf.d/" + name);
        for (const auto& line : typed_lines(text)) {
            if (line.text.starts_with('/')) folders.emplace_back(line.text);
        }
    }
    std::ranges::move(library_folders_below("/usr"), std::back_inserter(folders));
    return folders;
}

/// The first to set a name wins, as in NCCL. A value may itself start with `=`.
void read_nccl_settings(const Viewpoint& viewpoint, Fact& nccl) {
    const auto& environment = viewpoint.environment;
    const auto own = environment.has("NCCL_CONF_FILE")
                         ? path_from(viewpoint.folder, environment.text("NCCL_CONF_FILE"))
                         : environment.text("HOME") + "/.nccl.conf";
    std::map<std::string, std::string> settings;
    auto read = Fact::list();
    for (const auto& path : {own, std::string("/etc/nccl.conf")}) {
        if (!viewpoint.files.open(path)) continue;
        read.add(path);
        const auto text = viewpoint.files.read(path);
        for (const auto& line : typed_lines(text)) {
            const auto equals = line.text.find('=');
            if (equals != std::string_view::npos && equals > 0)
                settings.emplace(trim(line.text.substr(0, equals)), trim(line.text.substr(equals + 1)));
        }
    }
    auto config = Fact::record();
    for (const auto& [name, value] : settings) config.add(name, value);
    nccl.set("config", std::move(config));
    nccl.set("config_files", std::move(read));
}

/// The constant like `4.1.4` or `5.0.0rc2` that is nearest to a place.
std::string_view nearest_version(std::string_view constants, std::size_t place) {
    std::string_view nearest;
    std::size_t least = SIZE_MAX;
    for (std::size_t at = 0, end = 0; at < constants.size(); at = end + 1) {
        end = std::min(constants.find('\0', at), constants.size());
        const auto distance = std::max(at, place) - std::min(at, place);
        if (end - at < 3 || end - at > 12 || distance >= least) continue;
        const auto constant = constants.substr(at, end - at);
        const auto number = leading_version(constant);
        if (number.empty() ||
            (number != constant && !fits_pattern(constant.substr(number.size()), "rc* a* b*")))
            continue;
        least = distance;
        nearest = constant;
    }
    return nearest;
}

/// Open MPI and MPICH hold a format and the version apart; others have them in one text.
std::string mpi_version(std::string_view constants) {
    // Those that derive from MPICH go before it.
    constexpr std::array<std::pair<std::string_view, std::string_view>, 6> families{{
        {"Open MPI", "Open MPI v"},
        {"Intel MPI", "Intel(R) MPI Library "},
        {"Cray MPICH", "CRAY MPICH version "},
        {"MVAPICH2", "MVAPICH2 Version"},
        {"MVAPICH", "MVAPICH Version"},
        {"MPICH", "MPICH Version"},
    }};
    for (const auto& [name, marker] : families) {
        const auto at = constants.find(marker);
        if (at == std::string_view::npos) continue;
        auto version = version_after(constants, marker);
        if (version.empty()) version = nearest_version(constants, at);
        return std::string(trim(fmt::format("{} {}", name, version)));
    }
    return {};
}

std::string find_mpi_library(const Viewpoint& viewpoint, const std::string& launcher) {
    const auto real = viewpoint.files.resolve(launcher);
    const auto beside =
        launcher.empty() ? std::vector<std::string>{} : library_folders_below(folder_of(folder_of(real)));
    // Debian keeps both families in one folder, and the launcher tells which is chosen.
    const auto names = base_name(real).contains("hydra")
                           ? std::vector{"libmpi.so.12", "libmpich.so.12", "libmpi.so"}
                           : std::vector{"libmpi.so.40", "libmpi.so.12", "libmpich.so.12", "libmpi.so"};
    for (const auto& folder : library_folders(viewpoint, beside)) {
        for (const auto* name : names) {
            if (auto path = path_from(folder, name); viewpoint.files.exists(path))
                return viewpoint.files.resolve(path);
        }
    }
    return {};
}

}  // namespace

std::string nccl_version_of(const FileTree& files, const std::string& path) {
    if (auto version = version_after(constants_of(files, path), "NCCL version "); !version.empty())
        return version;
    const auto name = base_name(path);
    const auto suffix = name.find(".so.");
    return std::string(suffix == std::string_view::npos ? "" : leading_version(name.substr(suffix + 4)));
}

void add_loaded_nccl(const Viewpoint& viewpoint, Fact& facts) {
    const auto path = viewpoint.loaded("libnccl");
    facts.at("nccl").set("loaded",
                         path.empty() ? Fact() : Fact::text_or_null(nccl_version_of(viewpoint.files, path)));
    facts.at("nccl").set("loaded_path", Fact::text_or_null(path));
}

Outcome probe_nccl(const Viewpoint& viewpoint, Fact& facts) {
    add_loaded_nccl(viewpoint, facts);
    Fact& nccl = facts.at("nccl");
    read_nccl_settings(viewpoint, nccl);
    for (const auto& folder : library_folders(viewpoint, {})) {
        const auto library = folder + "/libnccl.so.2";
        if (!viewpoint.files.exists(library)) continue;
        const auto path = viewpoint.files.resolve(library);
        nccl.set("system", Fact::text_or_null(nccl_version_of(viewpoint.files, path)));
        nccl.set("system_path", path);
        break;
    }
    const bool any = nccl["loaded_path"] || nccl["system_path"] || !nccl["config_files"].members.empty();
    return any ? Presence::present : Presence::absent;
}

Outcome probe_mpi(const Viewpoint& viewpoint, Fact& facts) {
    const auto launcher = viewpoint.find_on_path({"mpirun", "mpiexec"});
    const auto loaded = viewpoint.loaded(mpi_libraries);
    const auto library = loaded.empty() ? find_mpi_library(viewpoint, launcher) : loaded;
    if (launcher.empty() && library.empty()) return Presence::absent;
    const auto version = mpi_version(constants_of(viewpoint.files, library));
    facts.set("mpi", Fact::record({{"version", Fact::text_or_null(version)},
                                   {"library", Fact::text_or_null(library)},
                                   {"loaded", !loaded.empty()},
                                   {"launcher", Fact::text_or_null(launcher)}}));
    return Presence::present;
}

}  // namespace ranktop::probe
