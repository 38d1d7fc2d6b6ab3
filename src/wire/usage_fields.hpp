#pragma once

#include "model/gpu.hpp"
#include "model/usage.hpp"
#include "wire/field_list.hpp"

namespace ranktop::wire {

RANKTOP_FIELDS(ThreadUsage, tid, cpu_us, runs)
RANKTOP_FIELDS(ProcessUsage, pid, cpu_ms, reaped_cpu_ms, page_faults, major_faults, read_bytes, written_bytes,
               socket_bytes, threads, stalled_peers)
RANKTOP_FIELDS(GpuShare, gpu, percent, memory_bytes)
RANKTOP_FIELDS(Usage, at_ms, cpu_ms, rss_bytes, pss_bytes, disk_read_bytes, disk_written_bytes, thread_count,
               gpus, processes)
RANKTOP_FIELDS(GpuFault, kind, text)
RANKTOP_FIELDS(Gpu, id, label, name, percent, memory_used_bytes, memory_total_bytes, faults)
RANKTOP_FIELDS(HostGpus, gpus, problem, unmatched_processes)
RANKTOP_LAST_VALUE(GpuFault::Kind, xid)

}  // namespace ranktop::wire
