#pragma once

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>

namespace ranktop {

/// A temporary folder in which to compile tests/targets/native_cases.c.
class ScratchFolder {
public:
    ScratchFolder() {
        if (::mkdtemp(path_.data()) == nullptr) throw std::runtime_error("no temporary folder");
    }
    ~ScratchFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    [[nodiscard]] const std::string& path() const { return path_; }

    [[nodiscard]] std::string build(const std::string& name, const std::string& options) const {
        const auto source =
            std::filesystem::read_symlink("/proc/self/exe").parent_path() / "targets/native_cases.c";
        auto output = path_ + "/" + name;
        const auto command = "cc '" + source.string() + "' -o '" + output + "' -pthread -ldl " + options;
        // NOLINTNEXTLINE(bugprone-command-processor): the options are the test's own, and meant for a shell.
        if (std::system(command.c_str()) != 0) throw std::runtime_error("failed: " + command);
        return output;
    }

private:
    std::string path_ =
        (std::filesystem::canonical(std::filesystem::temp_directory_path()) / "ranktop-XXXXXX").string();
};

}  // namespace ranktop
