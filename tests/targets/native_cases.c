// Hard cases for native stacks. As a program, its first argument names one; as a library, Python calls them.
// Each prints "ready" once it is about to be in place.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier): it asks for pthread_setname_np.
#include <alloca.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// Writing to it after a call keeps that from becoming a jump.
volatile long sink;
#define CASE __attribute__((noinline, noclone)) void

static void say(const char* line) {
    sink = write(1, line, strlen(line));
}

CASE wait_forever(void) {
    say("ready\n");
    for (;;) pause();
}

CASE read_line(void) {
    char letter;
    say("ready\n");
    sink = read(0, &letter, 1);
}

static inline __attribute__((always_inline)) void inlined(void) {
    wait_forever();  // the inlined call
    ++sink;
}

CASE rest(void) {
    inlined();  // the outer call
    ++sink;
}

CASE spin(void) {
    say("ready\n");
    for (;;) ++sink;
}

CASE spin_in_vdso(void) {
    say("ready\n");
    for (struct timespec now;;) clock_gettime(CLOCK_MONOTONIC, &now);
}

CASE poll_often(void) {
    const int epoll = epoll_create1(0);
    say("ready\n");
    for (struct epoll_event event;;) {
        for (int i = 0; i < 200000; ++i) ++sink;
        if (epoll_wait(epoll, &event, 1, 1) < 0) say("interrupted\n");
    }
}

CASE poll_forever(void) {
    const int epoll = epoll_create1(0);
    say("ready\n");
    for (struct epoll_event event;;) {
        if (epoll_wait(epoll, &event, 1, -1) < 0) say("interrupted\n");
    }
}

CASE stuck(void) {
    say("ready\n");
    if (vfork() == 0) {  // NOLINT(bugprone-unsafe-functions): it holds the parent in state D.
        pause();
        _exit(0);
    }
    ++sink;
}

CASE descend(int levels, void (*last)(void)) {
    if (levels > 1)
        descend(levels - 1, last);
    else
        last();
    ++sink;
}

CASE deep(void) {
    descend(5000, wait_forever);
    ++sink;
}

CASE nothing(void) {
    ++sink;
}

CASE huge_frame(int levels) {
    volatile unsigned char room[1 << 20];
    room[0] = 1;
    if (levels > 1)
        huge_frame(levels - 1);
    else
        wait_forever();
    sink = room[0];
}

CASE huge_frames(void) {
    huge_frame(4);
    ++sink;
}

CASE unwritten_variables(void) {
    char* volatile place;
    char room[4000];
    place = room;
    say("ready\n");
    sink = read(0, place, 1);
}

// Leaves frames of earlier calls where a later one has its variables.
CASE stale_frames(void) {
    descend(300, nothing);
    unwritten_variables();
    ++sink;
}

CASE finished(void) {
    nothing();
    ++sink;
}

// Its seventh argument goes on the stack, and so the frame of `nothing` lies where its own would without it.
CASE pushes_argument(void) {
    volatile char room[64];
    room[0] = 0;
    sink = syscall(SYS_pause, 0, 0, 0, 0, 0, 0);
    sink = room[0] != 0;
}

static void (*volatile pushing)(void) = pushes_argument;
static void (*volatile idle)(void) = nothing;

CASE finished_by_pointer(void) {
    idle();
    ++sink;
}

CASE stale_direct_call(void) {
    say("ready\n");
    finished();
    pushing();
    ++sink;
}

CASE stale_indirect_call(void) {
    say("ready\n");
    finished_by_pointer();
    pushing();
    ++sink;
}

CASE sized_at_run_time(int polls) {
    char* volatile room = alloca(4000 + sink % 2);
    const int epoll = epoll_create1(0);
    say("ready\n");
    for (struct epoll_event event; room != NULL;) {
        if (!polls) pause();
        if (polls && epoll_wait(epoll, &event, 1, -1) < 0) say("interrupted\n");
    }
}

CASE alloca_and_pause(void) {
    descend(300, nothing);
    sized_at_run_time(0);
    ++sink;
}

CASE alloca_and_poll(void) {
    descend(300, nothing);
    sized_at_run_time(1);
    ++sink;
}

CASE handler(int number) {
    wait_forever();
    sink = number;
}

CASE in_handler(void) {
    const stack_t other = {.ss_sp = malloc(1 << 20), .ss_size = 1 << 20};
    const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK};
    sigaltstack(&other, NULL);
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
    ++sink;
}

CASE generated(void) {
    // push %rax; call *%rdi
    void* code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, "\x50\xff\xd7", 3);
    ((void (*)(void (*)(void)))code)(wait_forever);
}

CASE smash_and_wait(void) {
    memset(__builtin_frame_address(0), 0x5a, 256);
    wait_forever();
    ++sink;
}

CASE zero_and_wait(void) {
    ((void* volatile*)__builtin_frame_address(0))[1] = NULL;
    wait_forever();
    ++sink;
}

void* helper(void* unused) {
    pthread_setname_np(pthread_self(), "helper");
    wait_forever();
    return unused;
}

CASE start_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, helper, NULL);
}

CASE crowd(void) {
    for (int i = 0; i < 300; ++i) start_thread();
    wait_forever();
}

CASE outlive_main(void) {
    start_thread();
    pthread_exit(NULL);
}

static char** arguments;

// Waits in each of the libraries that are named, which take one another's addresses.
CASE swap_libraries(void) {
    for (char** path = arguments + 2; *path != NULL; ++path) {
        void* library = dlopen(*path, RTLD_NOW | RTLD_DEEPBIND);
        ((void (*)(void))dlsym(library, "read_line"))();
        dlclose(library);
    }
}

#define ENTRY(name) {#name, name}
static const struct {
    const char* name;
    void (*run)(void);
} cases[] = {
    ENTRY(rest),
    ENTRY(spin),
    ENTRY(spin_in_vdso),
    ENTRY(poll_often),
    ENTRY(poll_forever),
    ENTRY(stuck),
    ENTRY(deep),
    ENTRY(huge_frames),
    ENTRY(stale_frames),
    ENTRY(stale_direct_call),
    ENTRY(stale_indirect_call),
    ENTRY(zero_and_wait),
    ENTRY(in_handler),
    ENTRY(alloca_and_pause),
    ENTRY(alloca_and_poll),
    ENTRY(generated),
    ENTRY(smash_and_wait),
    ENTRY(crowd),
    ENTRY(outlive_main),
    ENTRY(swap_libraries),
};

int main(int argc, char** argv) {
    arguments = argv;
    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; ++i) {
        if (strcmp(cases[i].name, argv[1]) == 0) cases[i].run();
    }
    return 0;
}
