// Moves large blocks, or forks, for ever, and prints "harmed" for each call that is cut short or interrupted.
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static char block[4 << 20];
static const size_t piece = 65536;

static void expect(int as_usual) {
    if (!as_usual) dprintf(STDOUT_FILENO, "harmed\n");
}

static void write_to_pipe(void) {
    int ends[2];
    expect(pipe(ends) == 0);
    if (fork() == 0) {
        while (read(ends[0], block, piece) > 0) continue;
    }
    for (;;) expect(write(ends[1], block, sizeof block) == sizeof block);
}

static void receive_all(void) {
    int ends[2];
    expect(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    if (fork() == 0) {
        while (write(ends[1], block, piece) > 0) continue;
    }
    for (;;) expect(recv(ends[0], block, sizeof block, MSG_WAITALL) == sizeof block);
}

static void read_random(void) {
    const int device = open("/dev/urandom", O_RDONLY);
    for (;;) expect(read(device, block, sizeof block) == sizeof block);
}

static void* poll_for_ever(void* unused) {
    struct epoll_event event;
    for (const int set = epoll_create1(0);;) expect(epoll_wait(set, &event, 1, -1) >= 0);
    return unused;
}

static void fork_beside_a_poller(void) {
    pthread_t poller;
    pthread_create(&poller, NULL, poll_for_ever, NULL);
    for (;;) {
        if (fork() == 0) _exit(usleep(1000));
        for (volatile int i = 0; i < 1000000; ++i) continue;
        while (waitpid(-1, NULL, WNOHANG) > 0) continue;
    }
}

int main(int count, char** arguments) {
    dprintf(STDOUT_FILENO, "ready\n");
    const char* way = arguments[count - 1];
    if (strcmp(way, "pipe") == 0) write_to_pipe();
    if (strcmp(way, "socket") == 0) receive_all();
    if (strcmp(way, "device") == 0) read_random();
    fork_beside_a_poller();
}
