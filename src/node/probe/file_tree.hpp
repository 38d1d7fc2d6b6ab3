#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fd.hpp"

namespace ranktop::probe {

/// Files by their absolute paths: ours, or those below a root such as a container's /proc/PID/root. Links are
/// followed within that root. Only regular files are opened, as a pipe or a device could block.
class FileTree {
public:
    FileTree() = default;
    explicit FileTree(std::string root) : root_(std::move(root)) {}

    [[nodiscard]] bool is_ours() const { return root_.empty(); }

    /// The path free of links. Empty if there is no such file.
    [[nodiscard]] std::string resolve(const std::string& path) const;
    /// The path by which we can reach it. Empty if there is none.
    [[nodiscard]] std::string outer_path(const std::string& path) const;
    [[nodiscard]] bool exists(const std::string& path) const;

    [[nodiscard]] Result<Fd> open(const std::string& path) const;
    /// Its first bytes. Empty if it cannot be read.
    [[nodiscard]] std::string read(const std::string& path, std::size_t limit = 65536) const;
    /// The first line, trimmed.
    [[nodiscard]] std::string line(const std::string& path) const;
    [[nodiscard]] std::optional<std::uint64_t> number(const std::string& path) const;

    /// A folder's entries, with numbers in names in the order of their values.
    [[nodiscard]] Result<std::vector<std::string>> try_list(const std::string& path) const;
    [[nodiscard]] std::vector<std::string> list(const std::string& path) const;

private:
    std::string root_;
};

/// `path` itself if it is absolute.
std::string path_from(const std::string& folder, std::string_view path);

/// The trimmed value in the first line like `NAME: value`, whatever the space around the separator.
std::string_view field_of(std::string_view text, std::string_view name, char separator = ':');

/// Without the quotes around it, if any.
std::string_view unquoted(std::string_view text);

}  // namespace ranktop::probe
