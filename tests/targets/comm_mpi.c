// Three MPI ranks that hang, or keep working, in the way that the argument names.
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { large = 1 << 20, many = 300 };

static char buffer[large];
static int rank;

static void ready(void) {
    printf("ready %d %d\n", rank, (int)getpid());
    fflush(stdout);
}

static void rest(void) {
    for (;;) pause();
}

static void send_first(void) {
    ready();
    MPI_Send(buffer, large / 4, MPI_INT, (rank + 1) % 3, 40 + rank, MPI_COMM_WORLD);
}

static void wrong_tag(void) {
    if (rank == 1) MPI_Send(buffer, 3, MPI_DOUBLE, 0, 8, MPI_COMM_WORLD);
    ready();
    if (rank == 0) MPI_Recv(buffer, 3, MPI_DOUBLE, 1, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Probe(2, 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 2)
        MPI_Recv(buffer, 5, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

// Ranks 2 and 0 are ranks 0 and 1 of their half.
static void split(void) {
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
    ready();
    if (rank == 0) MPI_Recv(buffer, 1, MPI_INT, 0, 5, half, MPI_STATUS_IGNORE);
    if (rank == 2) MPI_Ssend(buffer, 1, MPI_INT, 1, 6, half);
}

static void between_groups(void) {
    MPI_Comm half;
    MPI_Comm both;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, 0, &both);
    ready();
    if (rank == 1) MPI_Recv(buffer, 1, MPI_INT, 1, 5, both, MPI_STATUS_IGNORE);
}

static void collectives(void) {
    ready();
    if (rank == 0) MPI_Scatter(NULL, 0, MPI_INT, buffer, 2, MPI_INT, 2, MPI_COMM_WORLD);
    if (rank == 1) MPI_Allreduce(MPI_IN_PLACE, buffer, 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void nonblocking(void) {
    MPI_Request request;
    ready();
    if (rank != 0) return;
    MPI_Ibcast(buffer, 2, MPI_INT, 2, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void many_receives(void) {
    static MPI_Request requests[many];
    for (int tag = 0; rank == 0 && tag < many; ++tag)
        MPI_Irecv(buffer + tag, 1, MPI_CHAR, 1, tag, MPI_COMM_WORLD, &requests[tag]);
    ready();
    MPI_Status statuses[2];
    if (rank == 0) MPI_Waitall(2, requests + 100, statuses);
}

// Rank 0 polls, and rank 1 waits.
static void polling(void) {
    ready();
    for (int found = 0; rank == 0 && !found;) MPI_Iprobe(2, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Barrier(MPI_COMM_WORLD);
}

static void barriers(void) {
    ready();
    for (;;) MPI_Barrier(MPI_COMM_WORLD);
}

// The same bytes every time.
static void ring(void) {
    ready();
    for (;;)
        MPI_Sendrecv(buffer, 8, MPI_CHAR, (rank + 1) % 3, 0, buffer + 8, 8, MPI_CHAR, (rank + 2) % 3, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

// Every tag is 100 times the sender plus the size, so a torn read shows.
static void exchanges(void) {
    ready();
    for (int step = 0;; step = (step + 1) % 90) {
        const int to = (rank + 1 + step % 2) % 3;
        const int from = (rank + 2 - step % 2) % 3;
        MPI_Sendrecv(buffer, step, MPI_CHAR, to, 100 * rank + step, buffer + step, step, MPI_CHAR, from,
                     100 * from + step, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

int main(int count, char** arguments) {
    static const struct {
        const char* name;
        void (*run)(void);
    } cases[] = {{"send_first", send_first},
                 {"wrong_tag", wrong_tag},
                 {"split", split},
                 {"between_groups", between_groups},
                 {"collectives", collectives},
                 {"nonblocking", nonblocking},
                 {"many_receives", many_receives},
                 {"polling", polling},
                 {"barriers", barriers},
                 {"ring", ring},
                 {"exchanges", exchanges}};
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i) {
        if (strcmp(arguments[1], cases[i].name) == 0) cases[i].run();
    }
    rest();
}
