/* A rank's place in its job, and collectives on the MPI that the job was started with. C99.
 *
 * Text that a function gives belongs to the library, and lasts until the thread's next call into it. Any
 * thread may ask for facts. Collectives must be called by all ranks in the same order, and by one thread at a
 * time. */
#ifndef RANKTOP_RANKTOP_H
#define RANKTOP_RANKTOP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming): this is C. */

typedef enum ranktop_status {
    RANKTOP_OK = 0,
    RANKTOP_UNKNOWN = 1,   /* Nothing gives this value. */
    RANKTOP_BAD_INPUT = 2, /* A variable, a file or an argument is wrong. */
    RANKTOP_FAILED = 3
} ranktop_status;

typedef enum ranktop_type {
    RANKTOP_INT8,
    RANKTOP_UINT8,
    RANKTOP_INT16,
    RANKTOP_UINT16,
    RANKTOP_INT32,
    RANKTOP_UINT32,
    RANKTOP_INT64,
    RANKTOP_UINT64,
    RANKTOP_FLOAT,
    RANKTOP_DOUBLE
} ranktop_type;

/* Those from RANKTOP_LOGICAL_AND on take integers only. */
typedef enum ranktop_operation {
    RANKTOP_SUM,
    RANKTOP_PRODUCT,
    RANKTOP_MIN,
    RANKTOP_MAX,
    RANKTOP_LOGICAL_AND,
    RANKTOP_LOGICAL_OR,
    RANKTOP_LOGICAL_XOR,
    RANKTOP_BITWISE_AND,
    RANKTOP_BITWISE_OR,
    RANKTOP_BITWISE_XOR
} ranktop_operation;

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

const char* ranktop_version(void);

/* The cause and remedy of this thread's last status other than RANKTOP_OK. */
const char* ranktop_error(void);

/* Facts, by their names in `ranktop env --format json`. None of these starts MPI or waits for another rank.
 *
 * Numbers: rank, world_size, local_rank, local_size, node_index, num_nodes, cpus_per_node,
 * accelerators_per_node. Text: launcher, host, scheduler, site, device_type, backend; and hosts and
 * allocated_hosts, with a host on each line. */
ranktop_status ranktop_number(const char* name, int* value);
ranktop_status ranktop_text(const char* name, const char** value);

/* The variable, or whatever else, that gave a fact. `assumed` is set if the fact holds only for the usual
 * placement of ranks; it may be null. */
ranktop_status ranktop_source(const char* name, const char** source, int* assumed);

/* These give -1 where ranktop_number would not give RANKTOP_OK. */
int ranktop_rank(void);
int ranktop_local_rank(void);
int ranktop_world_size(void);

/* Where the launcher does not say on which hosts the ranks are, asks the other ranks, which should call this
 * too. After `seconds` it gives RANKTOP_UNKNOWN, and never waits again. It does not start MPI. */
ranktop_status ranktop_learn_hosts(double seconds);

/* Host, device, node, local rank and rank in one line, aligned with the other ranks'. `device_type` may be
 * null. */
ranktop_status ranktop_rank_line(const char* device_type, const char** line);

/* The variables that `ranktop exec` exports, as lines of NAME=VALUE. All ranks must call this. Where they
 * need to hear from each other it starts MPI, or else waits up to `seconds` for them. `warning` is mostly
 * empty. */
ranktop_status ranktop_torch_variables(double seconds, const char** lines, const char** warning);

/* The hosts of a hostfile in any dialect, each once and on a line of its own. */
ranktop_status ranktop_read_hostfile(const char* path, const char** hosts);

/* The known machine that a host name spells out. */
ranktop_status ranktop_site_of(const char* host, const char** site);

/* Whether the launcher is one under which MPI can join the ranks. torchrun is not. */
int ranktop_mpi_expected(void);

/* Loads the MPI library that suits the launcher and initialises it, unless the program has. The first
 * collective does this by itself. What is initialised here is finalised when the process exits with status 0.
 */
ranktop_status ranktop_mpi_start(void);

/* The library's own description of itself. It is loaded for this, but not initialised. */
ranktop_status ranktop_mpi_version(const char** version);

/* Collectives over all ranks. A job of one rank needs no MPI for them. */
ranktop_status ranktop_barrier(void);
ranktop_status ranktop_broadcast(void* data, size_t bytes, int root);
/* `result` may be `values`. */
ranktop_status ranktop_all_reduce(const void* values, void* result, size_t count, ranktop_type type,
                                  ranktop_operation operation);
/* `result` gets `bytes` from each rank, in order. */
ranktop_status ranktop_all_gather(const void* data, size_t bytes, void* result);

#ifdef __cplusplus
}
#endif

#endif
