#include "node/probe/packages.hpp"

#include <algorithm>

#include "base/json_reader.hpp"
#include "base/text.hpp"
#include "base/word_patterns.hpp"
#include "model/probe_report.hpp"

namespace ranktop::probe {
namespace {

/// The name and the version are among the first lines, and the rest can be a whole manual.
constexpr std::size_t head_size = 2048;

std::string percent_decoded(std::string_view url) {
    std::string path;
    for (std::size_t i = 0; i < url.size(); ++i) {
        const auto byte =
            url[i] == '%' ? parse_number<unsigned char>(url.substr(i + 1, 2), 16) : std::nullopt;
        path += byte ? static_cast<char>(*byte) : url[i];
        if (byte) i += 2;
    }
    return path;
}

void read_origin(const FileTree& files, const std::string& dist_info, Package& package) {
    const auto text = files.read(dist_info + "/direct_url.json");
    if (text.empty()) return;
    const auto document = JsonDocument::parse(text);
    if (!document) return;
    const auto root = document->root();
    auto url = root["url"].string().value_or("");
    if (root["dir_info"]["editable"].boolean().value_or(false)) {
        if (url.starts_with("file://")) url.remove_prefix(7);
        package.folder = percent_decoded(url);
        package.origin = "editable " + package.folder;
        return;
    }
    package.origin = url;
    if (const auto commit = root["vcs_info"]["commit_id"].string())
        package.origin.append("@").append(*commit);
    // Its URL is a folder of the machine that built it.
    if (files.line(dist_info + "/INSTALLER") == "conda") package.origin = "conda";
}

std::string metadata_file(const FileTree& files, const std::string& path) {
    if (path.ends_with(".dist-info")) return path + "/METADATA";
    if (path.ends_with(".egg")) return path + "/EGG-INFO/PKG-INFO";
    return files.open(path) ? path : path + "/PKG-INFO";
}

void read_folder(const FileTree& files, const std::string& folder, Packages& packages) {
    const bool is_site = folder.ends_with("-packages");
    auto entries = files.list(folder);
    // An upgrade that was cut short leaves the older metadata too.
    std::ranges::reverse(entries);
    for (const std::string_view entry : entries) {
        // pip puts a tilde in front of what it could not remove.
        if (!fits_pattern(entry, "*.dist-info *.egg-info *.egg") || entry.starts_with('~')) continue;
        const auto path = path_from(folder, entry);
        Package package{.folder = entry.ends_with(".egg") ? path : folder,
                        .metadata = metadata_file(files, path)};
        const auto head = files.read(package.metadata, head_size);
        const auto spelt = split(entry.substr(0, entry.rfind('.')), '-');
        const auto name = field_of(head, "Name");
        package.version = field_of(head, "Version");
        if (package.version.empty() && spelt.size() > 1) package.version = spelt[1];
        if (entry.ends_with(".dist-info")) read_origin(files, path, package);
        if (entry.ends_with(".egg-info") && !is_site && spelt.size() == 1)
            package.origin = "editable " + folder;
        if (!package.version.empty())
            packages.emplace(normal_package_name(name.empty() ? spelt[0] : name), std::move(package));
    }
}

/// Its files are named NAME-VERSION-BUILD.json, and are large.
void read_conda(const FileTree& files, const std::string& prefix, Packages& packages) {
    const auto folder = prefix + "/conda-meta";
    for (const std::string_view entry : files.list(folder)) {
        const auto name_and_version = entry.substr(0, entry.rfind('-'));
        const auto dash = name_and_version.rfind('-');
        if (!entry.ends_with(".json") || dash == std::string_view::npos) continue;
        packages.try_emplace(normal_package_name(name_and_version.substr(0, dash)),
                             Package{.version = std::string(name_and_version.substr(dash + 1)),
                                     .origin = "conda",
                                     .metadata = path_from(folder, entry)});
    }
}

}  // namespace

Packages read_packages(const FileTree& files, const Interpreter& interpreter) {
    Packages packages;
    for (const auto& folder : interpreter.folders) read_folder(files, folder, packages);
    if (!interpreter.prefix.empty()) read_conda(files, interpreter.prefix, packages);
    return packages;
}

}  // namespace ranktop::probe
