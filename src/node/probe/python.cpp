#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/json_reader.hpp"
#include "base/text.hpp"
#include "base/word_patterns.hpp"
#include "model/probe_report.hpp"
#include "node/probe/embedded_text.hpp"
#include "node/probe/packages.hpp"
#include "node/probe/probes.hpp"

namespace ranktop::probe {
namespace {

// The alarm ends it even if we are killed first. Nothing here makes a context on a GPU.
constexpr const char* torch_question = R"(import sys
sys.path[:] = [folder for folder in sys.path if folder]
import importlib.util, json, os, signal
signal.alarm(int(sys.argv[1]))
def ask(question):
    try:
        return question()
    except Exception:
        return None
def nccl():
    version = torch.cuda.nccl.version()
    if isinstance(version, int):
        base = 1000 if version < 10000 else 10000
        version = (version // base, version % base // 100, version % 100)
    return ".".join(map(str, version))
def backends():
    return [name for name in ("gloo", "mpi", "nccl", "ucc", "xccl")
            if ask(lambda: getattr(torch.distributed, "is_%s_available" % name)())]
facts = None
if importlib.util.find_spec("torch"):
    import torch
    facts = {"pytorch_version": str(torch.__version__),
             "pytorch_cuda_version": ask(lambda: torch.version.cuda),
             "pytorch_device_count": ask(lambda: torch.cuda.device_count()),
             "pytorch_cuda_nccl_version": ask(nccl),
             "cudnn_version": ask(lambda: torch.backends.cudnn.version()),
             "cuda_architectures": ask(lambda: torch._C._cuda_getArchFlags().split()),
             "distributed_backends": backends()}
print("\0" + json.dumps(facts) + "\0", flush=True)
os._exit(0))";

/// The value of a line such as `cuda: Optional[str] = '12.4'`.
Fact assigned(std::string_view source, std::string_view name) {
    for (const auto line : split(source, '\n')) {
        const auto equals = line.find('=');
        if (equals == std::string_view::npos ||
            trim(line.substr(0, std::min(equals, line.find(':')))) != name)
            continue;
        const auto value = trim(split(line.substr(equals + 1), '#').front());
        if (value == "True" || value == "False") return value == "True";
        return value == unquoted(value) ? Fact() : Fact::text_or_null(unquoted(value));
    }
    return {};
}

/// A wheel of torch requires exactly the NCCL that it was built against.
Fact required_nccl(const FileTree& files, const Package& torch) {
    const auto metadata = files.read(torch.metadata, std::size_t{256} << 10);
    for (const auto line : split(metadata, '\n')) {
        const auto words = split_words(line.substr(0, line.find(';')), " ()=\r");
        if (words.size() == 3 && words[0] == "Requires-Dist:" &&
            line.substr(0, line.find(';')).contains("==") &&
            normal_package_name(words[1]).starts_with("nvidia-nccl")) {
            return words[2];
        }
    }
    return {};
}

/// conda's build requires at least that one, in a version whose fourth number is the package's own.
Fact nccl_required_by_conda(const FileTree& files, const Packages& packages) {
    for (const auto* name : {"libtorch", "pytorch"}) {
        const auto package = packages.find(name);
        if (package == packages.end()) continue;
        const auto version = version_after(files.read(package->second.metadata), "\"nccl >=");
        auto numbers = split_words(version, ".");
        if (numbers.size() > 3) numbers.resize(3);
        if (!numbers.empty()) return join(numbers, ".");
    }
    return {};
}

void add_torch(const FileTree& files, const Interpreter& interpreter, const Packages& packages, Fact& facts) {
    const auto package = packages.find("torch");
    const bool installed = package != packages.end() && !package->second.folder.empty();
    auto folders = interpreter.folders;
    if (installed) folders.push_back(package->second.folder);
    const auto folder = std::ranges::find_if(
        folders, [&](const std::string& path) { return files.exists(path + "/torch/version.py"); });
    if (folder == folders.end() && !installed) return;

    const auto source = folder == folders.end() ? "" : files.read(*folder + "/torch/version.py");
    auto version = assigned(source, "__version__");
    if (!version && installed) version = package->second.version;
    // A source tree on PYTHONPATH may hide the package that the metadata describes.
    const bool described = installed && (folder == folders.end() || *folder == package->second.folder);
    auto nccl = described ? required_nccl(files, package->second) : Fact();
    if (described && !nccl) nccl = nccl_required_by_conda(files, packages);
    facts.set("pytorch",
              Fact::record({{"pytorch_version", version},
                            {"pytorch_cuda_version", assigned(source, "cuda")},
                            {"pytorch_device_count", {}},
                            {"pytorch_cuda_nccl_version", nccl},
                            {"hip_version", assigned(source, "hip")},
                            {"xpu_version", assigned(source, "xpu")},
                            {"git_version", assigned(source, "git_version")},
                            {"debug", assigned(source, "debug")},
                            {"path", folder == folders.end() ? Fact() : Fact(*folder + "/torch")}}));
    facts.at("nccl").set("built_against", nccl);
}

void add_packages(const FileTree& files, const Packages& packages, Fact& facts) {
    auto versions = Fact::record();
    auto origins = Fact::record();
    auto nccl_packages = Fact::record();
    Fact installed;
    for (const auto& [name, package] : packages) {
        versions.add(name, package.version);
        if (!package.origin.empty()) origins.add(name, package.origin);
        if (!fits_pattern(name, "nvidia-nccl-cu* nvidia-nccl nccl")) continue;
        nccl_packages.add(name, package.version);
        if (installed && package.folder.empty()) continue;
        // Two wheels write the same file, so only the file tells which came last.
        const auto version = nccl_packages.members.size() > 1 && !package.folder.empty()
                                 ? nccl_version_of(files, package.folder + "/nvidia/nccl/lib/libnccl.so.2")
                                 : "";
        installed = version.empty() ? package.version : version;
    }
    facts.set("packages", std::move(versions));
    facts.set("package_origins", std::move(origins));
    facts.at("nccl").set("installed", std::move(installed));
    facts.at("nccl").set("packages", std::move(nccl_packages));
}

/// Empty if none was chosen and there is none.
Result<std::string> executable_to_start(const Viewpoint& viewpoint, const std::string& chosen) {
    if (chosen.empty() && viewpoint.is_rank)
        return interpreter_of_rank(viewpoint).value_or(Interpreter{}).executable;
    if (chosen.empty()) return viewpoint.find_on_path({"python3", "python"});
    if (chosen.contains('/')) return viewpoint.files.try_list(chosen) ? chosen + "/bin/python" : chosen;
    auto found = viewpoint.find_on_path({chosen});
    if (found.empty()) return fail(fmt::format("there is no {} on PATH", chosen), "give its whole path");
    return found;
}

/// Starting a program as another user's process would is running that user's code with our rights.
Result<> check_may_start(const Viewpoint& viewpoint) {
    struct stat status{};
    if (viewpoint.is_rank && (::stat(fmt::format("/proc/{}", viewpoint.pid).c_str(), &status) != 0 ||
                              status.st_uid != ::geteuid()))
        return fail("no interpreter is started for another user's job", "run ranktop as the job's owner");
    return {};
}

}  // namespace

Outcome probe_python(const Viewpoint& viewpoint, const std::string& chosen, Deadline deadline, Fact& facts) {
    std::optional<Interpreter> interpreter;
    auto files = viewpoint.files;
    if (viewpoint.is_rank && chosen.empty()) {
        interpreter = interpreter_of_rank(viewpoint);
    } else {
        RANKTOP_TRY(check_may_start(viewpoint));
        RANKTOP_LET(executable, executable_to_start(viewpoint, chosen));
        if (executable.empty()) return Presence::absent;
        RANKTOP_LET(asked, ask_interpreter(viewpoint, executable, deadline));
        interpreter = std::move(asked);
        files = viewpoint.machine;
    }
    if (!interpreter) return Presence::absent;
    add_interpreter(*interpreter, facts);
    const auto packages = read_packages(files, *interpreter);
    add_packages(files, packages, facts);
    add_torch(files, *interpreter, packages, facts);
    return Presence::present;
}

Outcome probe_by_importing_torch(const Viewpoint& viewpoint, const std::string& chosen, Deadline deadline,
                                 Fact& facts) {
    RANKTOP_TRY(check_may_start(viewpoint));
    RANKTOP_LET(executable, executable_to_start(viewpoint, chosen));
    if (executable.empty()) return Presence::absent;
    // Slurm may give a job its own /tmp, and that is no container.
    struct stat ours{};
    struct stat theirs{};
    if (!viewpoint.files.is_ours() && (::stat(executable.c_str(), &ours) != 0 ||
                                       ::stat(viewpoint.files.outer_path(executable).c_str(), &theirs) != 0 ||
                                       ours.st_ino != theirs.st_ino)) {
        return fail("the job's interpreter is inside a container", "run ranktop in that container");
    }
    const auto alarm = std::to_string(milliseconds_until(deadline) / 1000 + 2);
    RANKTOP_LET(output, output_of(viewpoint, {executable, "-c", torch_question, alarm}, deadline));
    const auto pieces = split(output, '\0');
    const auto answer = JsonDocument::parse(pieces.size() < 3 ? "" : pieces[pieces.size() - 2]);
    if (!answer)
        return fail(executable + " does not answer as Python does", "choose an interpreter with --python");
    if (!answer->root()) return Presence::absent;
    facts.set("pytorch", Fact::from_json(answer->root()));
    auto nccl = facts["pytorch"]["pytorch_cuda_nccl_version"];
    facts.at("nccl").set("built_against", std::move(nccl));
    return Presence::present;
}

}  // namespace ranktop::probe
