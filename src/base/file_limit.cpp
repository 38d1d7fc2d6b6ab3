#include "base/file_limit.hpp"

#include <algorithm>
#include <climits>

namespace ranktop {
namespace {

rlimit present_limit() noexcept {
    rlimit limit{.rlim_cur = RLIM_INFINITY, .rlim_max = RLIM_INFINITY};
    ::getrlimit(RLIMIT_NOFILE, &limit);
    return limit;
}

const rlimit limit_at_start = present_limit();

}  // namespace

long open_file_limit() {
    return static_cast<long>(std::min<rlim_t>(present_limit().rlim_cur, INT_MAX));
}

UsersFileLimit::UsersFileLimit() : ours_(present_limit()) {
    ::setrlimit(RLIMIT_NOFILE, &limit_at_start);
}

UsersFileLimit::~UsersFileLimit() {
    ::setrlimit(RLIMIT_NOFILE, &ours_);
}

}  // namespace ranktop
