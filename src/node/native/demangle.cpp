#include "node/native/demangle.hpp"

#include <algorithm>
#include <cctype>
#include <optional>
#include <stdexcept>

// The demangler behind `__cxa_demangle`, which hands over its text in pieces and allocates nothing. Only the
// static libstdc++ has it, and no header declares it.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" int __gcclibcxx_demangle_callback(const char* symbol,
                                             void (*take)(const char*, std::size_t, void*), void* context);

namespace ranktop::native {
namespace {

constexpr std::size_t max_name_size = 512;
constexpr std::size_t max_signature_size = 1 << 17;
constexpr auto npos = std::string_view::npos;

/// The length of the bracketed text at the start.
std::size_t bracketed_size(std::string_view text) {
    int round = 0;  // Inside these, `<` and `>` may be operators.
    int angle = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (std::string_view("([{").contains(text[i])) ++round;
        if (std::string_view(")]}").contains(text[i])) --round;
        if (round == 0 && text[i] == '<') ++angle;
        if (round == 0 && text[i] == '>') --angle;
        if (round == 0 && angle == 0) return i + 1;
    }
    return text.size();
}

/// The length of `operator<<`, `operator()` or `operator new[]` at the start.
std::size_t operator_size(std::string_view text) {
    constexpr std::string_view keyword = "operator";
    if (!text.starts_with(keyword) || text.size() == keyword.size()) return 0;
    const auto rest = text.substr(keyword.size());
    if (std::isalnum(static_cast<unsigned char>(rest.front())) != 0 || rest.front() == '_') return 0;
    if (rest.starts_with("()")) return keyword.size() + 2;
    const auto end =
        rest.front() == ' ' ? rest.find_first_of("(<") : rest.find_first_not_of("+-*/%^&|~!=<>,[]");
    return keyword.size() + std::min(end, rest.size());
}

/// Leaves out the return type, template arguments, parameters, qualifiers and ABI tags.
std::string without_types(std::string_view rest) {
    constexpr std::string_view anonymous = "(anonymous namespace)";
    std::string name;
    while (!rest.empty()) {
        const bool at_word = name.empty() || name.back() == ':';
        std::size_t size = !at_word                      ? 0
                           : rest.starts_with(anonymous) ? anonymous.size()
                                                         : operator_size(rest);
        if (size != 0) {
            name += rest.substr(0, size);
        } else if (std::string_view("<([{").contains(rest.front())) {
            size = bracketed_size(rest);
            if (rest.starts_with("{lambda")) name += "{lambda}";
        } else if (rest.front() == ' ') {
            const auto word = rest.substr(1, rest.find_first_of(" :", 1) - 1);
            const bool is_qualifier = word == "const" || word == "volatile" || word == "&" || word == "&&";
            size = 1 + (is_qualifier ? word.size() : 0);
            if (!is_qualifier && !word.starts_with('<')) name.clear();
        } else {
            size = 1;
            name += rest.front();
        }
        rest.remove_prefix(size);
    }
    return name;
}

/// Nothing if it is malformed or too long: each few bytes of a symbol can double its signature.
std::optional<std::string> signature_of(const std::string& symbol) {
    const auto append = [](const char* piece, std::size_t size, void* context) {
        auto& text = *static_cast<std::string*>(context);
        if (text.size() + size > max_signature_size) throw std::length_error("signature");
        text.append(piece, size);
    };
    try {
        std::string text;
        if (__gcclibcxx_demangle_callback(symbol.c_str(), append, &text) != 0) return std::nullopt;
        return text;
    } catch (const std::length_error&) {
        return std::nullopt;
    }
}

std::optional<FunctionName> from_cpp(std::string_view symbol) {
    if (!symbol.starts_with("_Z")) return std::nullopt;
    const auto text = signature_of(std::string(symbol));
    if (!text) return std::nullopt;
    const std::string_view signature = *text;
    auto plain = without_types(signature);
    if (plain.empty()) plain = signature;
    return FunctionName{plain.substr(0, max_name_size),
                        std::string(plain == signature ? "" : signature.substr(0, max_name_size))};
}

/// A procedure of a module, spelt as prefix, module, separator, procedure and suffix.
std::optional<std::string> from_fortran(std::string_view symbol, std::string_view prefix,
                                        std::string_view separator, std::string_view suffix) {
    if (!symbol.starts_with(prefix)) return std::nullopt;
    symbol.remove_prefix(prefix.size());
    if (!symbol.ends_with(suffix)) return std::nullopt;
    symbol.remove_suffix(suffix.size());
    const auto at = symbol.find(separator);
    if (at == 0 || at == npos || at + separator.size() == symbol.size()) return std::nullopt;
    return std::string(symbol.substr(0, at)).append("::").append(symbol.substr(at + separator.size()));
}

/// Go's and some OpenMP compilers' names have dots of their own.
std::string_view without_clone_suffix(std::string_view symbol) {
    for (auto dot = symbol.find('.', 1); dot != npos; dot = symbol.find('.', dot + 1)) {
        const auto word = symbol.substr(dot + 1, symbol.find('.', dot + 1) - dot - 1);
        constexpr std::string_view suffixes[] = {"cold", "isra", "part",       "constprop", "lto_priv",
                                                 "llvm", "warm", "localalias", "__uniq"};
        if (std::ranges::count(suffixes, word) != 0) return symbol.substr(0, dot);
    }
    return symbol;
}

}  // namespace

FunctionName demangle(std::string_view symbol) {
    symbol = without_clone_suffix(symbol);
    if (auto name = from_cpp(symbol)) return std::move(*name);
    symbol = symbol.substr(0, max_name_size);
    auto name = from_fortran(symbol, "__", "_MOD_", "");      // GNU
    if (!name) name = from_fortran(symbol, "", "_mp_", "_");  // Intel
    if (!name) name = from_fortran(symbol, "_QM", "P", "");   // LLVM
    return {.plain = name.value_or(std::string(symbol))};
}

}  // namespace ranktop::native
