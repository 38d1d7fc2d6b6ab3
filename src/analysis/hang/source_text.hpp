#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/snapshot.hpp"

// Reading single lines of Python, C or Fortran by their words, without parsing the language.
namespace ranktop::hang {

/// Null if it is not known, or if its file has changed since the program started.
const SourceLine* trusted_source(const SourceLines* sources, const Frame& frame);

/// Without its comment, and with its strings emptied.
std::string bare_code(std::string_view line);

/// The names in bare code, split at dots.
std::vector<std::string_view> names_in(std::string_view code);

struct Call {
    std::string_view receiver;  ///< `comm` in `self.comm.send(x)`.
    std::string_view name;
};

std::vector<Call> calls_in(std::string_view code);

/// What a line enters by `with`, other than the results of calls.
struct With {
    std::vector<std::string_view> names;  ///< `a` and `b` in `with self.a, b as held, open(path):`.
    bool has_body = false;                ///< On the same line.
};

With with_in(std::string_view code);

using NumberOf = std::function<std::optional<long>(std::string_view name)>;

/// The value of `keyword=...` in a call, where that is made of whole numbers, variables, `+ - * %` and
/// brackets.
std::optional<long> keyword_argument(std::string_view code, std::string_view keyword,
                                     const NumberOf& number_of);

}  // namespace ranktop::hang
