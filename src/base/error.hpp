#pragma once

#include <cerrno>
#include <expected>
#include <string>
#include <string_view>
#include <utility>

namespace ranktop {

/// An expected failure, worded for the user.
struct Error {
    std::string cause;   ///< What failed and why: lower case, no full stop.
    std::string remedy;  ///< What the user can do about it, in the same style. Empty when unknown.
    int code = 0;        ///< The errno behind it, if any.

    /// Cause and remedy as one line.
    [[nodiscard]] std::string text() const;
    bool operator==(const Error&) const = default;
};

template <typename T = void>
using Result = std::expected<T, Error>;

[[nodiscard]] std::unexpected<Error> fail(std::string cause, std::string remedy = {});

/// A failed system call, as "SUBJECT: No such file or directory".
[[nodiscard]] std::unexpected<Error> fail_errno(std::string_view subject, int code = errno);

}  // namespace ranktop

/// Passes a failed Result up to the caller.
#define RANKTOP_TRY(expression)                                                       \
    do {                                                                              \
        if (auto tried = (expression); !tried) return std::unexpected(tried.error()); \
    } while (false)

/// Declares `name` with the value of a Result, or passes its failure up to the caller.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is a declarator.
#define RANKTOP_LET(name, expression)                                             \
    auto name##_result = (expression);                                            \
    if (!name##_result) return std::unexpected(std::move(name##_result).error()); \
    auto& name = *name##_result
// NOLINTEND(bugprone-macro-parentheses)
