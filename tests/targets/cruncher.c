// Computes for ever in `inner_loop`, under `crunch`. It serves as a program and as a library.
#include <stdio.h>
#include <unistd.h>

static volatile unsigned long sum;

__attribute__((noinline)) static void inner_loop(void) {
    for (unsigned long i = 0; i < 1000000; ++i) sum += i;
}

__attribute__((noinline)) void crunch(void) {
    for (;;) inner_loop();
}

int main(void) {
    dprintf(STDOUT_FILENO, "ready %d\n", getpid());
    crunch();
}
