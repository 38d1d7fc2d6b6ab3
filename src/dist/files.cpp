#include "dist/files.hpp"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "base/fd.hpp"

namespace ranktop::dist {

std::vector<std::string> list_folder(const std::string& path) {
    std::vector<std::string> names;
    DIR* stream = ::opendir(path.c_str());
    if (stream == nullptr) return names;
    while (const dirent* entry = ::readdir(stream)) {
        const std::string_view name = entry->d_name;
        if (name != "." && name != "..") names.emplace_back(name);
    }
    ::closedir(stream);
    return names;
}

Result<> write_whole_file(const std::string& path, std::string_view bytes, mode_t mode) {
    auto draft = path + ".XXXXXX";
    Fd file(::mkostemp(draft.data(), O_CLOEXEC));
    if (!file) return fail_errno("cannot write " + path);
    const bool written = write_all(file.get(), bytes) && ::fchmod(file.get(), mode) == 0;
    if (written) file.close();
    if (written && ::rename(draft.c_str(), path.c_str()) == 0) return {};
    const auto error = fail_errno("cannot write " + path);
    ::unlink(draft.c_str());
    return error;
}

bool is_private(const std::string& path, mode_t type) {
    struct stat status{};
    return ::lstat(path.c_str(), &status) == 0 && (status.st_mode & S_IFMT) == type &&
           status.st_uid == ::geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

}  // namespace ranktop::dist
