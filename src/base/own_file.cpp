#include "base/own_file.hpp"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <fmt/core.h>

#include "base/text.hpp"

namespace ranktop {
namespace {

constexpr int max_links = 40;

Result<> check_owner(const std::string& path, const struct stat& status) {
    // A terminal stays its first user's after su, and in a user namespace root's files in /dev are nobody's.
    if (status.st_uid == ::geteuid() || status.st_uid == 0 || S_ISCHR(status.st_mode) ||
        S_ISDIR(status.st_mode) || folder_of(path) == "/dev")
        return {};
    return std::unexpected(
        Error{fmt::format("{} belongs to another user (uid {}), and is left as it is", path, status.st_uid),
              "choose another name, or remove it", EEXIST});
}

/// Such as /dev/fd/63. The kernel makes them, and their text need not be a path.
bool is_link_of_proc(const Fd& entry) {
    struct statfs system{};
    return ::fstatfs(entry.get(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

struct Destination {
    std::string path;
    bool is_link_of_proc = false;
};

Result<Destination> find_destination(std::string path) {
    for (int links = 0; links < max_links; ++links) {
        // One descriptor serves for the owner and the text, so the link cannot be swapped in between.
        const auto entry = Fd::open(path, O_PATH | O_NOFOLLOW);
        struct stat status{};
        if (!entry || ::fstat(entry->get(), &status) != 0) return Destination{path};
        if (is_link_of_proc(*entry)) return Destination{path, true};
        RANKTOP_TRY(check_owner(path, status));
        if (!S_ISLNK(status.st_mode)) return Destination{path};
        RANKTOP_LET(text, read_link("", entry->get()));
        path = path_beside(path, text);
    }
    return fail_errno(path, ELOOP);
}

}  // namespace

Result<std::string> follow_own_links(const std::string& path) {
    RANKTOP_LET(destination, find_destination(path));
    const auto real_path = destination.is_link_of_proc ? real_path_of_file(destination.path) : "";
    return real_path.empty() ? destination.path : real_path;
}

Result<Fd> open_own_file(const std::string& path, int flags) {
    RANKTOP_LET(destination, find_destination(path));
    if (destination.is_link_of_proc) return Fd::open(destination.path, flags);
    // A file that we have just made is ours, whomever a file server names as its owner.
    auto made = Fd::open(destination.path, flags | O_CREAT | O_EXCL);
    if (made || made.error().code != EEXIST) return made;
    auto file = Fd::open(destination.path, (flags & ~O_TRUNC) | O_NOFOLLOW);
    if (!file) return file;
    struct stat status{};
    if (::fstat(file->get(), &status) != 0) return fail_errno(path);
    RANKTOP_TRY(check_owner(destination.path, status));
    if ((flags & O_TRUNC) != 0 && S_ISREG(status.st_mode) && ::ftruncate(file->get(), 0) != 0)
        return fail_errno(path);
    return file;
}

}  // namespace ranktop
