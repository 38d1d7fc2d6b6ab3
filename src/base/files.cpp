#include "base/files.hpp"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace ranktop {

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

Result<Fd> replace_file(const std::string& path, std::string_view bytes, mode_t mode, Durable durable) {
    auto draft = path + ".XXXXXX";
    Fd file(::mkostemp(draft.data(), O_CLOEXEC));
    if (!file) return fail_errno("cannot write " + path);
    // A full NFS quota shows only when the data is sent, which closing a descriptor forces too.
    const auto flush = [&] {
        return durable == Durable::yes ? ::fdatasync(file.get())
                                       : ::close(::fcntl(file.get(), F_DUPFD_CLOEXEC, 0));
    };
    if (write_all(file.get(), bytes) && flush() == 0 && ::fchmod(file.get(), mode) == 0 &&
        ::rename(draft.c_str(), path.c_str()) == 0)
        return file;
    const auto error = fail_errno("cannot write " + path);
    ::unlink(draft.c_str());
    return error;
}

bool is_private(const std::string& path, mode_t type) {
    struct stat status{};
    return ::lstat(path.c_str(), &status) == 0 && (status.st_mode & S_IFMT) == type &&
           status.st_uid == ::geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

}  // namespace ranktop
