#pragma once

#include <optional>
#include <string_view>

namespace ranktop::python {

/// The line of the instruction `offset` bytes into the code of Python 3.`minor`. A negative offset stands
/// for a frame that has not started. Nothing if the instruction has no line or the table is malformed.
std::optional<int> line_at(int minor, std::string_view table, int first_line, int offset);

}  // namespace ranktop::python
