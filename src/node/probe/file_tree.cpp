#include "node/probe/file_tree.hpp"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/text.hpp"

namespace ranktop::probe {
namespace {

constexpr int max_links = 40;
constexpr std::size_t max_entries = 100'000;

}  // namespace

std::string FileTree::resolve(const std::string& path) const {
    std::string done;
    std::string left = path;
    for (int links = 0; !left.empty();) {
        const auto name = left.substr(0, left.find('/'));
        left.erase(0, name.size() + 1);
        if (name == "..") done = folder_of(done);
        if (name.empty() || name == "." || name == "..") continue;
        const auto target = read_link(std::string(root_).append(done).append("/").append(name));
        if (!target) {
            if (target.error().code != EINVAL) return {};
            done.append("/").append(name);
            continue;
        }
        if (++links > max_links) return {};
        if (target->starts_with('/')) done.clear();
        left.insert(0, *target + "/");
    }
    return done.empty() && !path.empty() ? "/" : done;
}

std::string FileTree::outer_path(const std::string& path) const {
    if (is_ours()) return path;
    const auto inner = resolve(path);
    return inner.empty() ? inner : root_ + inner;
}

bool FileTree::exists(const std::string& path) const {
    return ::access(outer_path(path).c_str(), F_OK) == 0;
}

Result<Fd> FileTree::open(const std::string& path) const {
    const auto outer = outer_path(path);
    struct stat status{};
    if (::stat(outer.c_str(), &status) != 0) return fail_errno(path);
    if (!S_ISREG(status.st_mode)) return fail_errno(path, EINVAL);
    return Fd::open(outer, O_RDONLY | O_NONBLOCK | O_NOCTTY);
}

std::string FileTree::read(const std::string& path, std::size_t limit) const {
    const auto file = open(path);
    std::string bytes;
    std::array<char, 16384> buffer;
    while (file && bytes.size() < limit) {
        const ssize_t count =
            ::read(file->get(), buffer.data(), std::min(buffer.size(), limit - bytes.size()));
        if (count <= 0) break;
        bytes.append(buffer.data(), count);
    }
    if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
    return bytes;
}

std::string FileTree::line(const std::string& path) const {
    const auto text = read(path, 4096);
    return std::string(trim(std::string_view(text).substr(0, text.find('\n'))));
}

std::optional<std::uint64_t> FileTree::number(const std::string& path) const {
    return parse_number<std::uint64_t>(line(path));
}

Result<std::vector<std::string>> FileTree::try_list(const std::string& path) const {
    DIR* folder = ::opendir(outer_path(path).c_str());
    if (folder == nullptr) return fail_errno(path);
    std::vector<std::string> names;
    while (const dirent* entry = ::readdir(folder)) {
        if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
        if (names.size() == max_entries) break;
    }
    ::closedir(folder);
    std::ranges::sort(names, [](const std::string& left, const std::string& right) {
        return ::strverscmp(left.c_str(), right.c_str()) < 0;
    });
    return names;
}

std::vector<std::string> FileTree::list(const std::string& path) const {
    return try_list(path).value_or(std::vector<std::string>{});
}

std::string path_from(const std::string& folder, std::string_view path) {
    return path.starts_with('/') ? std::string(path) : std::string(folder).append("/").append(path);
}

std::string_view field_of(std::string_view text, std::string_view name, char separator) {
    while (!text.empty()) {
        const auto line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        const auto at = line.find(separator);
        if (at != std::string_view::npos && trim(line.substr(0, at)) == name)
            return trim(line.substr(at + 1));
    }
    return {};
}

std::string_view unquoted(std::string_view text) {
    const bool quoted =
        text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
    return quoted ? text.substr(1, text.size() - 2) : text;
}

}  // namespace ranktop::probe
