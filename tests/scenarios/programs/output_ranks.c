// One rank on each host writes that host's restart file to a slow disk, while the others wait.
// label: launcher=openmpi4 size=4 hosts=2 verdict=busy culprits=0,2 stripped
#include <unistd.h>

#include "stage.h"

static void write_restart(void) {
    static const char record[16384];
    FILE* file = fopen("/tmp/restart.bin", "wb");
    for (int level = 0; file && level < 20000; ++level) {
        fwrite(record, sizeof record, 1, file);
        usleep(50000);
    }
    if (file) fclose(file);
}

int main(void) {
    const int rank = join_world();
    ready();
    if (rank % 2 == 0) write_restart();
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
