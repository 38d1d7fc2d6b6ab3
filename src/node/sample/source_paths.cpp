#include "node/sample/source_paths.hpp"

#include <unistd.h>

#include "base/text.hpp"

namespace ranktop::sample {
namespace {

constexpr std::size_t max_paths = 256;

std::string starting_directory(const procfs::ProcessDir& process) {
    const auto environment = process.read("environ").value_or("");
    for (const auto variable : split(environment, '\0')) {
        if (variable.starts_with("PWD=/")) return std::string(variable.substr(variable.find('/')));
    }
    return {};
}

std::optional<std::string> find_in(const procfs::ProcessDir& process, const std::string& directory,
                                   std::string_view file) {
    if (!directory.starts_with('/')) return std::nullopt;
    while (file.starts_with("./")) file.remove_prefix(2);
    auto path = directory + (directory.ends_with('/') ? "" : "/") + std::string(file);
    if (::faccessat(process.descriptor(), ("root" + path).c_str(), F_OK, 0) != 0) return std::nullopt;
    return path;
}

std::string absolute_path(const procfs::ProcessDir& process, const std::string& file) {
    if (auto path = find_in(process, read_link("cwd", process.descriptor()).value_or(""), file)) return *path;
    return find_in(process, starting_directory(process), file).value_or(file);
}

}  // namespace

void SourcePaths::resolve(const procfs::ProcessDir& process, python::CodeObjects& codes) {
    for (auto& [address, object] : codes) {
        const std::string& file = object.code->file;
        if (file.empty() || file.starts_with('/') || file.starts_with('<')) continue;
        if (resolved_.size() > max_paths) resolved_.clear();
        const auto [place, is_new] = resolved_.try_emplace(file);
        if (is_new) place->second = absolute_path(process, file);
        if (place->second == file) continue;
        auto code = *object.code;
        code.file = place->second;
        object.code = std::make_shared<const python::Code>(std::move(code));
    }
}

}  // namespace ranktop::sample
