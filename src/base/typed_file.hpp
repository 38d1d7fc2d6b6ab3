#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace ranktop {

/// Reads a text file as people and their editors save it, and gives UTF-8: with or without a byte order mark,
/// in UTF-16, with no-break spaces. A file over 16 MB is refused.
Result<std::string> read_typed_file(const std::string& path);

struct TypedLine {
    int number;             ///< From 1.
    std::string_view text;  ///< Trimmed, and without its `#` comment.
};

/// The lines that hold something. They may end in LF, CRLF or CR.
std::vector<TypedLine> typed_lines(std::string_view text);

}  // namespace ranktop
