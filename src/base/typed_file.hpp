#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/fd.hpp"

namespace ranktop {

/// Opens a file that the user has named. It may be a pipe, but not one that nothing comes to write to.
Result<Fd> open_input(const std::string& path);

/// Reads a text file as people and their editors save it, and gives UTF-8: with or without a byte order mark,
/// in UTF-16, with no-break spaces. A larger file is refused.
Result<std::string> read_typed_file(const std::string& path, std::size_t most_megabytes = 16);

struct TypedLine {
    int number;             ///< From 1.
    std::string_view text;  ///< Trimmed, and without its `#` comment.
};

/// The lines that hold something. They may end in LF, CRLF or CR.
std::vector<TypedLine> typed_lines(std::string_view text);

}  // namespace ranktop
