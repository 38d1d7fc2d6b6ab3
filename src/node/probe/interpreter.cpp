#include "node/probe/interpreter.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/typed_file.hpp"
#include "base/word_patterns.hpp"
#include "model/probe_report.hpp"
#include "node/probe/embedded_text.hpp"

namespace ranktop::probe {
namespace {

// `sys` is built in, so no file in the working directory can stand in for it. The mark lets start-up files
// print.
constexpr const char* question = R"(import sys
facts = ["ranktop", sys.executable, sys.version.split()[0], sys.prefix] + sys.path
sys.stdout.write("\0" + "\0".join(facts) + "\0"))";

/// Where the standard library is: `lib` is like `python3.12` or `python3.14t`.
struct Installation {
    std::string prefix;
    std::string lib;
};

std::string_view without_deleted(std::string_view path) {
    return path.substr(0, path.rfind(" (deleted)"));
}

/// `python3.12` for the program or library so named, or for a version such as `3.12.1`.
std::string lib_name(std::string_view name) {
    const auto start = std::min(name.find_first_of("0123456789"), name.size());
    const auto version = leading_version(name.substr(start));
    if (version.empty()) return {};
    const bool threaded = name.ends_with('t') || name.substr(start + version.size()).starts_with('t');
    return fmt::format("python{}{}", version.substr(0, version.find('.', version.find('.') + 1)),
                       threaded ? "t" : "");
}

std::optional<Installation> installation_at(const FileTree& files, const std::string& prefix,
                                            const std::string& lib) {
    for (const auto* libs : {"/lib/", "/lib64/"}) {
        const auto folder = prefix + libs;
        for (const auto& name : lib.empty() ? files.list(folder) : std::vector{lib, lib + "t"}) {
            const auto standard = folder + name;
            // conda links python3.1 to python3.12.
            if (name.starts_with("python") && files.exists(standard + "/os.py"))
                return Installation{prefix, std::string(base_name(files.resolve(standard)))};
        }
    }
    return std::nullopt;
}

/// The letters of the options that stand before the script.
std::string options_of(const std::vector<std::string>& arguments) {
    std::string letters;
    for (std::size_t i = 1; i < arguments.size() && arguments[i].starts_with('-'); ++i) {
        const auto takes_value = arguments[i].find_first_of("cmWX");
        if (arguments[i].starts_with("--")) continue;
        letters += arguments[i].substr(0, takes_value);
        if (takes_value == std::string::npos) continue;
        if (arguments[i][takes_value] > 'Z') break;
        if (takes_value + 1 == arguments[i].size()) ++i;
    }
    return letters;
}

/// /proc gives the program free of links, which hides a virtual environment.
std::string executable_as_started(const Viewpoint& viewpoint, const std::string& program) {
    const auto& environment = viewpoint.first_environment;
    const std::string first = viewpoint.arguments.empty() ? "" : viewpoint.arguments.front();
    std::vector<std::string> candidates;
    if (first.contains('/')) {
        candidates = {path_from(environment.text("PWD"), first), path_from(viewpoint.folder, first)};
    } else {
        candidates = {viewpoint.find_on_path({first})};
    }
    // For a process that has changed its title or its working directory.
    candidates.push_back(environment.text("_"));
    candidates.push_back(environment.text("VIRTUAL_ENV") + "/bin/python");
    for (const auto& candidate : candidates) {
        if (viewpoint.files.resolve(candidate) != program) continue;
        if (!candidate.contains("./")) return candidate;
        return path_from(viewpoint.files.resolve(folder_of(candidate)), base_name(candidate));
    }
    return program;
}

class SearchPath {
public:
    explicit SearchPath(const FileTree& files) : files_(files) {}

    bool add(const std::string& folder) {
        const auto real = files_.resolve(folder);
        if (real.empty() || std::ranges::count(real_folders_, real) > 0) return false;
        real_folders_.push_back(real);
        folders_.push_back(folder);
        return true;
    }

    /// With the folders that its .pth files name.
    void add_site(const std::string& site) {
        if (!add(site)) return;
        for (const auto& name : files_.list(site)) {
            if (!name.ends_with(".pth")) continue;
            const auto text = files_.read(path_from(site, name));
            for (const auto& line : typed_lines(text)) add(path_from(site, line.text));
        }
    }

    void add_sites_of(const std::string& prefix, const std::string& lib) {
        // Debian and Red Hat keep what pip installs for the system's interpreter in /usr/local.
        for (const auto& base :
             prefix == "/usr" ? std::vector<std::string>{"/usr/local", prefix} : std::vector{prefix}) {
            const bool is_debian = prefix == "/usr" && files_.exists("/usr/lib/python3/dist-packages");
            if (is_debian && base == prefix) add_site("/usr/lib/python3/dist-packages");
            for (const auto* libs : {"lib64", "lib"})
                add_site(fmt::format("{}/{}/{}/{}-packages", base, libs, lib, is_debian ? "dist" : "site"));
        }
    }

    std::vector<std::string> take() && { return std::move(folders_); }

private:
    const FileTree& files_;
    std::vector<std::string> folders_;
    std::vector<std::string> real_folders_;
};

std::string user_site(const Environment& environment, const std::string& lib) {
    const auto base = environment.has("PYTHONUSERBASE") ? environment.text("PYTHONUSERBASE")
                                                        : environment.text("HOME") + "/.local";
    return fmt::format("{}/lib/{}/site-packages", base, lib);
}

std::string version_on_disk(const FileTree& files, const Installation& installation, std::string_view venv) {
    constexpr std::string_view macro = "#define PY_VERSION ";
    for (const auto* flags : {"", "m"}) {
        const auto header = files.read(
            fmt::format("{}/include/{}{}/patchlevel.h", installation.prefix, installation.lib, flags));
        const auto at = header.find(macro);
        if (at != std::string::npos)
            return std::string(unquoted(split_words(std::string_view(header).substr(at + 7, 99)).at(1)));
    }
    const auto recorded = field_of(venv, "version", '=');
    return std::string(
        leading_version(recorded.empty() ? std::string_view(installation.lib).substr(6) : recorded));
}

std::optional<Installation> installation_of(const Viewpoint& viewpoint, std::string_view runtime,
                                            const std::vector<std::string>& hints) {
    auto lib = lib_name(viewpoint.python_version);
    if (lib.empty()) lib = lib_name(base_name(runtime));
    for (auto folder : hints) {
        for (; !folder.empty(); folder = folder_of(folder)) {
            if (auto found = installation_at(viewpoint.files, folder, lib)) return found;
        }
    }
    return std::nullopt;
}

}  // namespace

Result<Interpreter> ask_interpreter(const Viewpoint& viewpoint, const std::string& executable,
                                    Deadline deadline) {
    RANKTOP_LET(output, output_of(viewpoint, {executable, "-c", question}, deadline));
    const auto words = split(output, '\0');
    if (words.size() < 6 || words[1] != "ranktop")
        return fail(executable + " does not answer as Python does", "choose an interpreter with --python");
    Interpreter interpreter{std::string(words[2]), std::string(words[3]), std::string(words[4])};
    for (std::size_t i = 5; i + 1 < words.size(); ++i) {
        if (!words[i].empty()) interpreter.folders.push_back(path_from(viewpoint.folder, words[i]));
    }
    return interpreter;
}

std::optional<Interpreter> interpreter_of_rank(const Viewpoint& viewpoint) {
    const auto& files = viewpoint.files;
    const std::string program(without_deleted(viewpoint.program));
    const std::string library(without_deleted(viewpoint.loaded("libpython*")));
    const bool is_python = fits_pattern(base_name(program), "python* platform-python*");
    if (!is_python && library.empty() && viewpoint.python_version.empty()) return std::nullopt;

    const auto options = is_python ? options_of(viewpoint.arguments) : "";
    const Environment none;
    const auto& environment =
        options.find_first_of("IE") == std::string::npos ? viewpoint.first_environment : none;
    Interpreter interpreter{.executable = executable_as_started(viewpoint, program),
                            .version = viewpoint.python_version};
    if (interpreter.version.ends_with('t')) interpreter.version.pop_back();
    const auto venv_prefix = folder_of(folder_of(interpreter.executable));
    const auto venv = files.read(venv_prefix + "/pyvenv.cfg");
    const auto home = environment.text("PYTHONHOME");
    const auto installation =
        installation_of(viewpoint, library.empty() ? program : library,
                        {home.substr(0, home.find(':')), std::string(field_of(venv, "home", '=')),
                         is_python ? program : library, library});

    SearchPath path(files);
    for (const auto folder : split_words(environment.get("PYTHONPATH").value_or(""), ":"))
        path.add(path_from(viewpoint.folder, folder));
    if (installation) {
        interpreter.prefix = venv.empty() ? installation->prefix : venv_prefix;
        if (std::ranges::count(interpreter.version, '.') < 2)
            interpreter.version = version_on_disk(files, *installation, venv);
        if (!venv.empty()) path.add_sites_of(venv_prefix, installation->lib);
        if (venv.empty() || lower_case(field_of(venv, "include-system-site-packages", '=')) == "true") {
            if (options.find_first_of("Is") == std::string::npos && !environment.has("PYTHONNOUSERSITE"))
                path.add_site(user_site(viewpoint.first_environment, installation->lib));
            path.add_sites_of(installation->prefix, installation->lib);
        }
    }
    // What it has loaded shows the folders that it added as it ran.
    for (const auto& [name, file] : viewpoint.libraries) {
        constexpr std::string_view ending = "/site-packages/";
        if (const auto at = file.find(ending); at != std::string::npos)
            path.add_site(file.substr(0, at + ending.size() - 1));
    }
    interpreter.folders = std::move(path).take();
    return interpreter;
}

void add_interpreter(const Interpreter& interpreter, Fact& facts) {
    facts.set("python_version", Fact::text_or_null(interpreter.version));
    facts.set("python", Fact::record({{"executable", Fact::text_or_null(interpreter.executable)},
                                      {"prefix", Fact::text_or_null(interpreter.prefix)}}));
}

}  // namespace ranktop::probe
