#pragma once

#include <sys/resource.h>

#include <cstddef>

namespace ranktop {

/// How many files this process may have open now.
long open_file_limit();

/// For how many processes an agent may keep their files open between looks. Each takes up to six, and half of
/// the limit is for files that are kept only while there is room.
inline std::size_t lasting_reader_budget() {
    return static_cast<std::size_t>(open_file_limit() / 16);
}

/// While it lives, the soft limit is what it was before `raise_open_file_limit`. A user's command that is
/// started meanwhile inherits that: programs that use `select` break under a higher one.
class UsersFileLimit {
public:
    UsersFileLimit();
    UsersFileLimit(const UsersFileLimit&) = delete;
    UsersFileLimit& operator=(const UsersFileLimit&) = delete;
    ~UsersFileLimit();

private:
    rlimit ours_;
};

}  // namespace ranktop
