#include "dist/mpi/loading.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include <fmt/core.h>

#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace ranktop::dist {
namespace {

using launch::Carries;
using Paths = std::vector<std::string>;

constexpr const char* library_variable = "RANKTOP_MPI_LIBRARY";
constexpr const char* choose_library =
    "load the MPI module that the launcher belongs to, or name its library in RANKTOP_MPI_LIBRARY";

/// The families to try, the likeliest first.
std::vector<MpiFamily> families_for(const Environment& variables, const Position& position) {
    using enum MpiFamily;
    const auto carries = position.launcher == nullptr ? Carries::no_mpi : position.launcher->carries;
    if (carries == Carries::open_mpi) return {open_mpi, standard_abi};
    if (carries == Carries::mpich) return {mpich, standard_abi};
    if (carries == Carries::no_mpi || (variables.has("PMIX_RANK") && position.launcher->name != "pals"))
        return {open_mpi, mpich, standard_abi};
    // Open MPI speaks PMI to Flux alone.
    if (position.launcher->name == "srun") return {mpich, standard_abi};
    return {mpich, open_mpi, standard_abi};
}

Paths file_names(MpiFamily family) {
    if (family == MpiFamily::standard_abi) return {"libmpi_abi.so.1", "libmpi_abi.so.0"};
    if (family == MpiFamily::open_mpi) return {"libmpi.so.40", "libmpi_ibm.so.3", "libmpi.so.20"};
    return {"libmpi.so.12",     "libmpich.so.12",     "libmpi_cray.so.12",
            "libmpi_gnu.so.12", "libmpi_intel.so.12", "libmpi_nvidia.so.12"};
}

void add_folders_of(const std::string& prefix, Paths& folders) {
    // For a launcher in /tmp/mine, the guess is /tmp/lib, which anybody could make.
    struct stat status{};
    if (!prefix.starts_with('/') || ::stat(prefix.c_str(), &status) != 0 || (status.st_mode & S_IWOTH) != 0)
        return;
    for (const auto* below : {"/lib/", "/lib64/", "/lib/release/"}) folders.push_back(prefix + below);
    for (const auto& name : list_folder(prefix + "/lib")) {
        if (name.ends_with("-linux-gnu")) folders.push_back(fmt::format("{}/lib/{}/", prefix, name));
    }
}

/// Where to look, best first. An empty entry stands for the dynamic loader's own search.
Paths folders_for(const Environment& variables, const Position& position) {
    Paths folders;
    // Open MPI 4 and 5 have one file name, and only the launcher's own is sure to work with it.
    const auto name = position.launcher_name();
    if (name == "openmpi" && variables.has("OMPI_LIBDIR_LOC"))
        folders.push_back(variables.text("OMPI_LIBDIR_LOC") + '/');
    if (name == "openmpi" || name == "hydra" || name == "mvapich")
        add_folders_of(folder_of(folder_of(read_ancestry().executable)), folders);
    const auto module_folders =
        variables.text("LD_LIBRARY_PATH") + ':' + variables.text("CRAY_LD_LIBRARY_PATH");
    for (const auto folder : split_words(module_folders, ":")) {
        if (folder.starts_with('/')) folders.push_back(std::string(folder) + '/');
    }
    for (const auto* root : {"I_MPI_ROOT", "MPICH_DIR", "MPI_HOME", "MPI_ROOT", "CONDA_PREFIX"})
        add_folders_of(variables.text(root), folders);
    for (const auto folder : split_words(variables.get("PATH").value_or(""), ":")) {
        if (!folder.starts_with('/')) continue;
        if (const auto launcher = real_path_of_file(std::string(folder) + "/mpiexec"); !launcher.empty()) {
            add_folders_of(folder_of(folder_of(launcher)), folders);
            break;
        }
    }
    folders.emplace_back();
    return folders;
}

bool has_global_mpi() {
    return ::dlsym(RTLD_DEFAULT, "MPI_Get_library_version") != nullptr;
}

/// The path of an MPI library that is mapped but perhaps not global, as after `import mpi4py.MPI`.
std::string mapped_library() {
    std::string found;
    ::dl_iterate_phdr(
        [](dl_phdr_info* library, std::size_t, void* result) {
            const auto name = base_name(library->dlpi_name);
            // Wheels rename the libraries that they carry: libmpi-1a2b3c4d.so.12
            const auto stem = std::string(name.substr(0, name.find_first_of(".-"))) + ".so";
            for (const auto family : {MpiFamily::open_mpi, MpiFamily::mpich, MpiFamily::standard_abi}) {
                for (const auto& known : file_names(family)) {
                    if (!known.starts_with(stem)) continue;
                    *static_cast<std::string*>(result) = library->dlpi_name;
                    return 1;
                }
            }
            return 0;
        },
        &found);
    return found;
}

/// `wanted` is empty if any family will do.
Result<std::unique_ptr<Mpi>> open_library(const std::string& path, std::optional<MpiFamily> wanted = {}) {
    void* library = ::dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (library == nullptr) return fail(::dlerror());
    const auto family = family_of(library);
    if (!family || wanted.value_or(*family) != *family) {
        ::dlclose(library);
        return fail(path + ": " +
                    (family ? "it is of another family than its name says" : family.error().cause));
    }
    // MPI's own plug-ins need its symbols to be global.
    ::dlopen(path.c_str(), RTLD_LAZY | RTLD_GLOBAL | RTLD_NOLOAD);
    auto mpi = bind_mpi(*family);
    if (!mpi) return fail(path + ": " + mpi.error().cause);
    return mpi;
}

Result<std::unique_ptr<Mpi>> search(const Environment& variables, const Position& position) {
    const auto families = families_for(variables, position);
    std::string first_refusal;
    for (const auto& folder : folders_for(variables, position)) {
        for (const auto family : families) {
            for (const auto& name : file_names(family)) {
                if (!folder.empty() && ::access((folder + name).c_str(), F_OK) != 0) continue;
                auto mpi = open_library(folder + name, family);
                if (mpi) return mpi;
                const bool is_absent = mpi.error().cause.starts_with(name + ": cannot open");
                if (first_refusal.empty() && !is_absent) first_refusal = mpi.error().cause;
            }
        }
    }
    if (first_refusal.empty()) first_refusal = "found no " + file_names(families.front()).front();
    const auto launcher = position.launcher == nullptr ? "" : " for " + std::string(position.launcher->name);
    return fail(fmt::format("no usable MPI library{}: {}", launcher, first_refusal), choose_library);
}

}  // namespace

bool expects_mpi(const Environment& environment, const Position& position) {
    if (position.launcher == nullptr || position.launcher->carries == Carries::no_mpi) return false;
    if (position.launcher->name != "srun") return true;
    return std::ranges::any_of(std::array{"PMIX_RANK", "PMI_RANK", "PALS_RANKID", "I_MPI_PMI_LIBRARY"},
                               [&](const char* name) { return environment.has(name); });
}

bool is_mpi_loaded() {
    return has_global_mpi() || !mapped_library().empty();
}

Result<std::unique_ptr<Mpi>> load_mpi(const Environment& environment, const Position& position) {
    const auto unusable = [](Result<std::unique_ptr<Mpi>> mpi, const char* which, const char* remedy) {
        if (!mpi)
            mpi.error() = {fmt::format("no usable MPI library: {}: {}", which, mpi.error().cause), remedy};
        return mpi;
    };
    if (has_global_mpi()) {
        const auto family = family_of(RTLD_DEFAULT);
        return unusable(family ? bind_mpi(*family) : std::unexpected(family.error()),
                        "the one that is loaded", "");
    }
    if (const auto path = mapped_library(); !path.empty())
        return unusable(open_library(path), "the one that is loaded", "");
    if (environment.has(library_variable))
        return unusable(open_library(environment.text(library_variable)), library_variable,
                        "give the path of libmpi.so, or unset it");
    return search(environment, position);
}

Result<> check_launcher_starts_mpi(const Environment& environment, const Position& position) {
    if (expects_mpi(environment, position)) return {};
    if (position.launcher_name() == "srun") {
        // A library that was built with Slurm's own PMI needs no variables.
        if (environment.has(library_variable)) return {};
        return fail(
            "srun has started these ranks without a way for MPI to join them",
            "add --mpi=pmix for Open MPI or --mpi=pmi2 for MPICH; 'srun --mpi=list' shows what there is");
    }
    if (position.is_alone()) return {};
    return fail(fmt::format("MPI cannot join ranks that {} has started ({}={})",
                            position.launcher_name() == "env" ? "a script" : position.launcher_name(),
                            position.rank.source, *position.rank),
                "start them with mpirun or srun");
}

Result<Mpi::World> join_world(Mpi& mpi, const Position& position) {
    if (mpi.is_finalised()) return fail("MPI has been finalised", "call collectives before MPI_Finalize");
    if (!mpi.is_initialised()) RANKTOP_TRY(check_mpi(mpi, mpi.initialise(), "MPI_Init"));
    const auto world = mpi.world();
    if (position.launcher == nullptr) return world;
    if (world.rank == *position.rank && world.size == position.size.value.value_or(world.size)) return world;
    const auto size = position.size ? fmt::format(" and {}={}", position.size.source, *position.size) : "";
    return fail(
        fmt::format("MPI's size or rank is not the launcher's: {} sees rank {} of {}, but {} gives {}={}{}",
                    mpi.path(), world.rank, world.size, position.launcher->name, position.rank.source,
                    *position.rank, size),
        choose_library);
}

void leave_world(Mpi& mpi) {
    // MPICH 4 on UCX over TCP hangs in MPI_Finalize if a peer is still inside another call when one enters
    // it.
    if (mpi.world().size > 1 && mpi.version().contains("ch4:ucx")) {
        mpi.barrier();
        std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
    mpi.finalise();
}

Result<> check_mpi(const Mpi& mpi, int code, const char* call) {
    if (code == 0) return {};
    return fail(fmt::format("{} failed: {}", call, join(split_words(mpi.describe(code)), " ")));
}

}  // namespace ranktop::dist
