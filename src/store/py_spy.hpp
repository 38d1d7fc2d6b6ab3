#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "model/process.hpp"

namespace ranktop::store {

/// Reads what `py-spy dump` prints.
class PySpyParser {
public:
    /// Fills in the threads, the state and the Python version. Lines that it does not know are passed over.
    void parse(std::string_view dump, Process& process);

private:
    FrameRef frame_of(std::string_view line);

    std::map<std::string, FrameRef, std::less<>> frames_;  ///< By their line.
};

}  // namespace ranktop::store
