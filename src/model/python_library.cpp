#include "model/python_library.hpp"

namespace ranktop {
namespace {

constexpr auto npos = std::string_view::npos;

Library package_at(std::string_view path) {
    return {path.substr(0, path.find_first_of("/.")), path};
}

std::optional<Library> installed_package(std::string_view file) {
    for (const std::string_view folder : {"/site-packages/", "/dist-packages/"}) {
        const auto at = file.rfind(folder);
        if (at == npos) continue;
        auto path = file.substr(at + folder.size());
        if (const auto egg = path.find(".egg/"); egg != npos) path.remove_prefix(egg + 5);
        return package_at(path);
    }
    return std::nullopt;
}

std::optional<Library> standard_module(std::string_view file) {
    if (file.starts_with("<frozen ")) return Library{standard_library, file};
    for (const std::string_view folder : {"/lib/python3", "/lib64/python3"}) {
        const auto at = file.rfind(folder);
        if (at == npos) continue;
        const auto rest = file.substr(at + folder.size());
        const auto end = rest.find_first_not_of(".0123456789t");
        if (end != npos && rest[end] == '/') return Library{standard_library, rest.substr(end + 1)};
    }
    return std::nullopt;
}

}  // namespace

std::optional<Library> python_library_of(std::string_view file) {
    if (const auto package = installed_package(file)) return package;
    return standard_module(file);
}

}  // namespace ranktop
