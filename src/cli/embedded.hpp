#pragma once

#include <string_view>
#include <vector>

// Files that the program carries inside itself.
namespace ranktop::cli {

struct EmbeddedFile {
    std::string_view name;
    std::string_view bytes;
};

std::string_view agent_image();
std::string_view shim_image();
std::string_view license_notices();
std::vector<EmbeddedFile> demo_files();

}  // namespace ranktop::cli
