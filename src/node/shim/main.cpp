// The library that `ranktop run` preloads. Yama forgets a process's leave to be traced in each child that it
// forks, and this gives it again. It links to nothing, so that it loads with any C library.
#include <sys/prctl.h>

#include <cerrno>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names are glibc's and ASan's.
extern "C" {

// What pthread_atfork calls, which is not itself in glibc's shared library.
__attribute__((weak)) int __register_atfork(void (*)(), void (*)(), void (*)(), void*);

// A program built with AddressSanitizer would refuse to start behind a preloaded library.
const char* __asan_default_options() {
    return "verify_asan_link_order=0";
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace {

void allow_tracing() {
    const int before = errno;
    ::prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
    errno = before;
}

__attribute__((constructor)) void at_load() {
    allow_tracing();
    if (__register_atfork != nullptr) __register_atfork(nullptr, nullptr, allow_tracing, nullptr);
}

}  // namespace
