#include "model/native_origin.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <string_view>

#include "base/text.hpp"
#include "base/word_patterns.hpp"

namespace ranktop {
namespace {

/// `libmpi` for `/usr/lib/libmpi.so.40`, and for `libmpi-3f2a.so` as a wheel renames it.
std::string_view stem_of(std::string_view library) {
    const auto name = base_name(library);
    return name.substr(0, name.find_first_of(".-"));
}

bool is_runtime(std::string_view library) {
    static const Patterns libraries("libc libm libpthread librt libdl ld ld64 [vdso]");
    return libraries.match(stem_of(library)) || base_name(library).starts_with("linux-vdso");
}

bool is_mpi_library(std::string_view library) {
    static const Patterns stems(
        "libmpi libmpich* libmpifort* libmpicxx libmpi_cxx libmpi_mpifh libmpi_usempi* libmpi_abi "
        "libmpi_cray* libmpi_gnu* libmpi_intel* libmpi_nvidia* libmpi_ibm* libmpi_mt libmca_* mca_* "
        "libpmix libpmi libpmi2 libucp libuct libucs libucc libfabric libpsm2 libhcoll");
    const auto name = base_name(library);
    return name.contains(".so") &&
           (stems.match(stem_of(name)) || name.starts_with("libopen-pal") || name.starts_with("libopen-rte"));
}

bool is_installed(std::string_view library) {
    static const Patterns roots(
        "/lib/* /lib64/* /usr/lib/* /usr/lib64/* /opt/rocm* /opt/intel/* /opt/cray/*");
    static const Patterns stems(
        "libpython* python python3* libstdc++ libc++* libgcc_s libgfortran libgomp libomp libiomp5 libffi "
        "libevent* libtorch* libc10* libgloo* libcuda* libcublas* libcudnn* libnccl librccl libamdhip64 "
        "libhsa libmkl* libopenblas* libblas liblapack libhdf5* libfftw3*");
    if (roots.match(library) || stems.match(stem_of(library))) return true;
    const auto within = [&](std::string_view folder) { return library.contains(folder); };
    return within("/site-packages/") || within("/dist-packages/") || within("/lib-dynload/") ||
           (within("/lib/") && (within("conda") || within("/envs/")));
}

/// A large job has thousands of stacks, which all run through the same few libraries.
Origin origin_of_library(const std::string& library) {
    struct Known {
        std::string library;
        Origin origin = Origin::own;
    };
    thread_local std::array<Known, 64> recent;
    auto& known = recent[std::hash<std::string>()(library) % recent.size()];
    if (known.library == library) return known.origin;
    known.library = library;
    known.origin = is_installed(library) ? Origin::library : Origin::own;
    if (is_mpi_library(library)) known.origin = Origin::mpi;
    if (is_runtime(library)) known.origin = Origin::runtime;
    return known.origin;
}

/// The standard reserves these prefixes in C, so any name with one is the library's.
bool is_c_call(std::string_view function) {
    if (function.starts_with('P')) function.remove_prefix(1);
    for (const std::string_view prefix : {"MPI_", "MPIX_"}) {
        if (!function.starts_with(prefix)) continue;
        const auto rest = function.substr(prefix.size());
        return rest.size() > 1 && std::isupper(static_cast<unsigned char>(rest[0])) != 0 &&
               std::islower(static_cast<unsigned char>(rest[1])) != 0;
    }
    return false;
}

/// Users name their own subroutines `mpi_something` too, so only the calls that block are known by name.
bool is_fortran_call(std::string_view function) {
    static const Patterns calls(
        "init init_thread finalize barrier bcast reduce allreduce reduce_scatter scan exscan gather gatherv "
        "allgather allgatherv scatter scatterv alltoall alltoallv alltoallw send ssend recv sendrecv probe "
        "mprobe mrecv wait waitall waitany waitsome comm_dup comm_split comm_create win_fence");
    const bool is_mangled =
        function.contains("MPI_") || (function.contains("mpi_") && function.ends_with('_'));
    if (!is_mangled) return false;
    const auto lower = lower_case(function);
    std::string_view name = lower;
    if (name.starts_with("pmpi_")) return true;
    if (!name.starts_with("mpi_")) return false;
    name = name.substr(0, std::min(name.find("_f08"), name.find_last_not_of('_') + 1));
    return name.size() > 4 && calls.match(name.substr(4));
}

/// What is left of an MPI library that is linked into the program, once a tail call has taken the public
/// frame.
bool is_mpi_internal(std::string_view function) {
    static const Patterns names(
        "ompi_* opal_* mca_coll_* mca_pml_* MPIR_* MPIC_* MPID_* MPIDI_* MPII_* MPI::*");
    return names.match(function);
}

bool is_collective_wait(std::string_view function) {
    static const Patterns names(
        // PyTorch and gloo
        "c10d::Work::wait c10d::Work::synchronize c10d::Reducer::finalize_backward "
        "c10d::ProcessGroupGloo::SendWork::wait c10d::ProcessGroupGloo::RecvWork::wait "
        "c10d::ProcessGroupGloo::monitoredBarrier c10d::ProcessGroupMPI::AsyncWork::wait "
        "c10d::ProcessGroupNCCL::WorkNCCL::wait c10d::ProcessGroupNCCL::WorkNCCL::synchronize* "
        "c10d::TCPStore::wait* c10d::TCPStore::doWait c10d::FileStore::wait c10d::FileStore::get "
        "gloo::allreduce gloo::allgather* gloo::alltoall* gloo::barrier gloo::broadcast gloo::gather "
        "gloo::reduce gloo::scatter gloo::rendezvous::Context::connectFullMesh "
        "gloo::transport::tcp::UnboundBuffer::wait* "
        // NCCL and RCCL
        "ncclAllReduce ncclAllGather ncclBroadcast ncclBcast ncclReduce ncclReduceScatter ncclSend ncclRecv "
        "ncclGroupEnd* ncclCommInit* ncclCommSplit ncclCommDestroy ncclCommFinalize ncclCommAbort pnccl* "
        // CUDA and HIP
        "cudaDeviceSynchronize cudaStreamSynchronize* cudaEventSynchronize cudaMemcpy* cudaFree "
        "cudaLaunchKernel* cuCtxSynchronize* cuStreamSynchronize* cuEventSynchronize cuMemcpy* "
        "hipDeviceSynchronize hipStreamSynchronize* hipEventSynchronize hipMemcpy* hipFree "
        // Horovod
        "horovod::torch::WaitAndClear");
    return names.match(function.substr(0, function.find('(')));
}

}  // namespace

Origin origin_of(const Frame& frame) {
    if (frame.function == "_start" || frame.function.starts_with("__libc_start")) return Origin::runtime;
    const auto origin = origin_of_library(frame.library);
    if (origin == Origin::runtime || origin == Origin::mpi) return origin;
    const bool is_mpi =
        is_c_call(frame.function) || is_fortran_call(frame.function) || is_mpi_internal(frame.function);
    return is_mpi ? Origin::mpi : origin;
}

bool is_waiting_call(const Frame& frame) {
    return frame.kind == FrameKind::native &&
           (origin_of(frame) == Origin::mpi || is_collective_wait(frame.function));
}

}  // namespace ranktop
