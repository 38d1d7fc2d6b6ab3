#include "view/text/stacks/native_names.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "view/text/line.hpp"

namespace ranktop {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view operator_word = "operator";
constexpr std::string_view cython_prefix = "__pyx_";

/// Of `operator<<` or `operator()` at the start of `text`, whose brackets enclose nothing. 0 for all else.
std::size_t operator_length(std::string_view text) {
    if (!text.starts_with(operator_word)) return 0;
    const auto rest = text.substr(operator_word.size());
    if (rest.starts_with("()") || rest.starts_with("[]")) return operator_word.size() + 2;
    return operator_word.size() + std::min(rest.find_first_not_of("<>=-"), rest.size());
}

std::string without_brackets(std::string_view name) {
    std::string bare;
    int depth = 0;
    while (!name.empty()) {
        const auto piece = name.substr(0, std::max<std::size_t>(operator_length(name), 1));
        name.remove_prefix(piece.size());
        if (piece == "<" || piece == "(" || piece == "[") {
            ++depth;
        } else if (depth > 0 && (piece == ">" || piece == ")" || piece == "]")) {
            --depth;
        } else if (depth == 0) {
            bare += piece;
        }
    }
    return bare;
}

void replace_all(std::string& text, std::string_view piece, std::string_view with) {
    for (auto at = text.find(piece); at != npos; at = text.find(piece, at))
        text.replace(at, piece.size(), with);
}

/// `mpi4py::MPI::Comm::Barrier` for `__pyx_pw_6mpi4py_3MPI_4Comm_119Barrier`. A scope has its length before
/// it, and the function a serial number.
std::string without_cython_mangling(std::string_view name) {
    std::string scopes;
    name.remove_prefix(name.find('_', cython_prefix.size()) + 1);
    while (true) {
        const auto digits = std::min(name.find_first_not_of("0123456789"), name.size());
        const auto length = parse_number<std::size_t>(name.substr(0, digits)).value_or(0);
        name.remove_prefix(digits);
        if (length == 0 || length >= name.size() || name[length] != '_') return scopes.append(name);
        scopes.append(name.substr(0, length)).append("::");
        name.remove_prefix(length + 1);
    }
}

std::string bare_name(std::string_view name) {
    auto bare = without_brackets(name);
    if (bare.starts_with(cython_prefix)) bare = without_cython_mangling(bare);
    replace_all(bare, " const", "");
    replace_all(bare, "::::", "::");  // Where `(anonymous namespace)` was.
    bare.erase(bare.find_last_not_of(" &") + 1);
    if (const auto result = bare.rfind(' ', bare.find(operator_word)); result != npos)
        bare.erase(0, result + 1);
    if (bare.starts_with("::")) bare.erase(0, 2);
    return bare.empty() ? std::string(name) : bare;
}

}  // namespace

std::string short_native_name(std::string_view name, int width, const Glyphs& glyphs) {
    if (std::cmp_less_equal(name.size(), width)) return std::string(name);
    auto bare = bare_name(name);
    if (std::cmp_less_equal(bare.size(), width)) return bare;
    std::string_view rest = bare;
    const int room = width - Line(glyphs.ellipsis).width();
    for (auto at = rest.find("::"); at != npos && std::cmp_greater(rest.size(), room); at = rest.find("::"))
        rest.remove_prefix(at + 2);
    return rest.size() == bare.size() ? bare : std::string(glyphs.ellipsis).append(rest);
}

}  // namespace ranktop
