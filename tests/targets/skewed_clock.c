// Preloaded, it moves the time of day by the seconds in /run/skew, which each host of the lab has for itself.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier): it asks for more than POSIX.
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long skew(void) {
    char text[32] = "";
    const int file = open("/run/skew", O_RDONLY | O_CLOEXEC);
    if (file < 0) return 0;
    const ssize_t size = read(file, text, sizeof text - 1);
    close(file);
    return size > 0 ? strtol(text, NULL, 10) : 0;
}

int clock_gettime(clockid_t clock_id, struct timespec* tp) {
    const int result = (int)syscall(SYS_clock_gettime, clock_id, tp);
    if (result == 0 && clock_id == CLOCK_REALTIME) tp->tv_sec += skew();
    return result;
}
