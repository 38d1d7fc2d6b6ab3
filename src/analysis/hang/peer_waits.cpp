#include "analysis/hang/peer_waits.hpp"

#include <array>
#include <cctype>

#include "analysis/hang/source_text.hpp"
#include "analysis/library_frames.hpp"
#include "base/text.hpp"
#include "base/word_patterns.hpp"
#include "model/frame_memo.hpp"
#include "model/native_origin.hpp"

namespace ranktop {
namespace {

using Shape = PeerWait::Shape;
using Frames = std::span<const FrameRef>;

struct MpiRow {
    Shape shape;
    std::string_view names;  ///< In lower case and without `mpi_`.
};

constexpr std::array mpi_rows{
    MpiRow{Shape::collective,
           "barrier bcast allreduce reduce_scatter_block reduce_scatter reduce scan exscan gather gatherv "
           "allgather allgatherv scatter scatterv alltoall alltoallv alltoallw neighbor_allgather "
           "neighbor_allgatherv neighbor_alltoall neighbor_alltoallv neighbor_alltoallw comm_dup comm_split "
           "comm_create comm_disconnect cart_create cart_sub graph_create dist_graph_create intercomm_create "
           "intercomm_merge win_create win_allocate win_fence win_free file_open file_close file_set_view "
           "file_read_all file_write_all file_read_at_all file_write_at_all"},
    MpiRow{Shape::send, "send ssend rsend"},
    MpiRow{Shape::receive, "recv probe mprobe mrecv"},
    MpiRow{Shape::request,
           "sendrecv wait waitall waitany waitsome win_lock win_unlock win_flush win_wait win_start "
           "win_complete comm_accept comm_connect comm_spawn"},
    MpiRow{Shape::polling, "test testall testany testsome iprobe improbe request_get_status"},
    MpiRow{Shape::startup, "init"},
    MpiRow{Shape::shutdown, "finalize"},
};

struct Row {
    std::string_view library;
    Shape shape;
    std::string_view file;  ///< A part of a Python frame's path. Empty for native frames.
    Patterns functions;
    std::string_view operation;  ///< Empty where the function's name says it.
};

const std::vector<Row>& library_rows() {
    constexpr std::string_view c10d = "/distributed/distributed_c10d.py";
    static const std::vector<Row> rows{
        {"torch", Shape::collective, c10d,
         Patterns("all_reduce* all_gather* _all_gather* all_to_all* reduce* _reduce* broadcast* gather* "
                  "scatter* barrier monitored_barrier")},
        {"torch", Shape::send, c10d, Patterns("send send_object_list")},
        {"torch", Shape::receive, c10d, Patterns("recv recv_object_list")},
        {"torch", Shape::request, c10d, Patterns("batch_isend_irecv")},
        {"torch", Shape::startup, c10d, Patterns("init_process_group"), "init_process_group"},
        {"torch", Shape::collective, c10d, Patterns("new_group new_subgroups* split_group")},
        {"torch", Shape::shutdown, c10d, Patterns("destroy_process_group")},
        {"torch", Shape::request, "/distributed/_functional_collectives.py", Patterns("wait_tensor wait")},
        {"torch", Shape::request, "/distributed/pipelining/", Patterns("_wait_batch_p2p")},
        {"torch", Shape::startup, "/distributed/elastic/", Patterns("next_rendezvous barrier synchronize")},
        {"torch", Shape::shutdown, "/distributed/elastic/", Patterns("_exit_barrier")},
        {"DDP", Shape::collective, "/distributed/utils.py",
         Patterns("_verify_param_shape_across_processes _sync_params_and_buffers"), "DDP's start"},
        {"DDP", Shape::collective, "/parallel/distributed.py", Patterns("_distributed_broadcast_coalesced"),
         "broadcast"},
        {"FSDP", Shape::request, "/distributed/", Patterns("wait_for_unshard"), "FSDP's all_gather"},
        {"DeepSpeed", Shape::request, "/partitioned_param_coordinator.py",
         Patterns("fetch_sub_module __all_gather_params*"), "ZeRO's all_gather"},
        {"DeepSpeed", Shape::request, "/zero/partition_parameters.py", Patterns("wait"), "ZeRO's all_gather"},
        {"Horovod", Shape::request, "/horovod/", Patterns("synchronize"), "Horovod's synchronize"},
        {"Horovod", Shape::collective, "/horovod/", Patterns("join barrier")},
        {"Horovod", Shape::startup, "/horovod/common/basics.py", Patterns("init"), "Horovod's init"},
        {"JAX", Shape::collective, "/multihost_utils.py",
         Patterns("sync_global_devices process_allgather broadcast_one_to_all")},
        {"JAX", Shape::startup, "/jax/_src/distributed.py", Patterns("initialize"),
         "jax.distributed.initialize"},
        {"JAX", Shape::device, "/jax/", Patterns("block_until_ready _value")},
        {"CUDA", Shape::device, "/torch/cuda/", Patterns("synchronize"), "torch.cuda.synchronize"},

        {"DDP", Shape::collective, "", Patterns("c10d::Reducer::finalize_backward"), "DDP's all_reduce"},
        {"torch", Shape::send, "", Patterns("c10d::ProcessGroupGloo::SendWork::wait"), "send"},
        {"torch", Shape::receive, "", Patterns("c10d::ProcessGroupGloo::RecvWork::wait"), "recv"},
        {"torch", Shape::request, "",
         Patterns("c10d::Work::wait c10d::Work::synchronize c10d::ProcessGroupMPI::AsyncWork::wait "
                  "c10d::ProcessGroupNCCL::WorkNCCL::wait c10d::ProcessGroupNCCL::WorkNCCL::synchronize*"),
         "Work.wait"},
        {"torch", Shape::startup, "",
         Patterns("c10d::TCPStore::waitForWorkers gloo::rendezvous::Context::connectFullMesh"),
         "the rendezvous"},
        {"torch", Shape::request, "",
         Patterns("c10d::TCPStore::wait c10d::TCPStore::doWait c10d::FileStore::wait c10d::FileStore::get"),
         "Store.wait"},
        {"gloo", Shape::collective, "",
         Patterns(
             "gloo::allreduce gloo::allgather* gloo::alltoall* gloo::barrier gloo::broadcast gloo::gather "
             "gloo::reduce gloo::scatter")},
        {"NCCL", Shape::startup, "",
         Patterns("ncclCommInit* ncclCommSplit bootstrapInit initTransportsRank")},
        {"NCCL", Shape::shutdown, "",
         Patterns("ncclCommDestroy ncclCommFinalize ncclCommAbort commDestroySync")},
        {"NCCL", Shape::request, "",
         Patterns("ncclAll* ncclBroadcast ncclBcast ncclReduce* ncclSend ncclRecv ncclGroupEnd* pnccl* "
                  "bootstrapAllGather bootstrapRecv bootstrapBarrier ncclTransportP2pSetup "
                  "ncclProxyCallBlocking")},
        {"CUDA", Shape::device, "",
         Patterns("cudaDeviceSynchronize cudaStreamSynchronize* cudaEventSynchronize cudaMemcpy* cudaFree "
                  "cudaLaunchKernel* cuCtxSynchronize* cuStreamSynchronize* cuEventSynchronize cuMemcpy* "
                  "at::native::_local_scalar_dense_cuda")},
        {"HIP", Shape::device, "",
         Patterns("hipDeviceSynchronize hipStreamSynchronize* hipEventSynchronize hipMemcpy* hipFree")},
        {"Horovod", Shape::request, "", Patterns("horovod::torch::WaitAndClear"), "Horovod's synchronize"},
        {"JAX", Shape::device, "",
         Patterns("jax::PyArray::BlockUntilReady xla::PyArray::BlockUntilReady "
                  "jax::AwaitBuffersReady xla::AwaitBuffersReady"),
         "block_until_ready"},
    };
    return rows;
}

std::optional<PeerWait> wait_by_rows(const Frame& frame) {
    const auto function = std::string_view(frame.function).substr(0, frame.function.find('('));
    for (const auto& row : library_rows()) {
        if (row.file.empty() != (frame.kind == FrameKind::native)) continue;
        if (!frame.file.contains(row.file) || !row.functions.match(function)) continue;
        return PeerWait{row.shape, row.library,
                        std::string(row.operation.empty() ? function : row.operation)};
    }
    return std::nullopt;
}

std::optional<PeerWait> library_wait(const FrameRef& frame, std::size_t depth) {
    auto wait = remembered<wait_by_rows>(frame);
    if (wait) wait->depth = depth;
    return wait;
}

/// `name` is in lower case, and may go on after an underscore: `barrier_intra_bruck`, `recv_f08_`.
std::optional<PeerWait> mpi_wait_named(std::string_view name) {
    for (const auto& row : mpi_rows) {
        for (const auto known : split_words(row.names)) {
            if (!name.starts_with(known) || (name.size() > known.size() && name[known.size()] != '_'))
                continue;
            std::string operation = "MPI_" + std::string(known);
            operation[4] = static_cast<char>(std::toupper(static_cast<unsigned char>(operation[4])));
            return PeerWait{row.shape, "MPI", std::move(operation)};
        }
    }
    return std::nullopt;
}

/// A tail call can take the public frame, so the libraries' inner names count too.
std::optional<PeerWait> mpi_wait_in_function(std::string_view function) {
    static const auto prefixes = split_words(
        "pmpi_ mpi_ ompi_mpi_instance_ ompi_mpi_ ompi_coll_base_ ompi_coll_tuned_ mca_pml_ob1_ mca_pml_ucx_ "
        "mpir_ mpii_ internal_");
    const auto name = lower_case(function);
    const auto prefix = std::ranges::find_if(prefixes, [&](auto start) { return name.starts_with(start); });
    if (prefix == prefixes.end()) return std::nullopt;
    return mpi_wait_named(std::string_view(name).substr(prefix->size()));
}

/// `start` is the depth of the first frame after the last Python one.
std::optional<PeerWait> native_wait(Frames frames, std::size_t start) {
    std::optional<PeerWait> unnamed;
    for (auto depth = start; depth < frames.size(); ++depth) {
        const Frame& frame = *frames[depth];
        if (auto wait = library_wait(frames[depth], depth)) return wait;
        if (remembered<origin_of>(frames[depth]) != Origin::mpi) continue;
        if (auto wait = mpi_wait_in_function(frame.function)) {
            wait->depth = unnamed ? unnamed->depth : depth;
            return wait;
        }
        // A public call that is not in the table waits for nobody.
        if (frame.function.starts_with("PMPI_") || frame.function.starts_with("MPI_")) return std::nullopt;
        if (!unnamed) unnamed = PeerWait{Shape::request, "MPI", "MPI", depth};
    }
    return unnamed;
}

std::optional<PeerWait> python_wait(Frames frames) {
    for (auto depth = frames.size(); depth-- > 0;) {
        if (frames[depth]->kind != FrameKind::python) continue;
        if (auto wait = library_wait(frames[depth], depth)) return wait;
        if (!library_of(*frames[depth])) break;
    }
    return std::nullopt;
}

std::optional<PeerWait> source_wait(Frames frames, std::size_t depth, const SourceLines* sources,
                                    Spelling spelling) {
    const auto* source = hang::trusted_source(sources, *frames[depth]);
    auto wait = source == nullptr ? std::nullopt : peer_wait_in_code(hang::bare_code(source->text), spelling);
    if (wait) wait->depth = depth;
    return wait;
}

/// The depth of the first frame after the last Python one.
std::size_t native_tail(Frames frames) {
    auto tail = frames.size();
    while (tail > 0 && frames[tail - 1]->kind == FrameKind::native) --tail;
    return tail;
}

}  // namespace

std::optional<PeerWait> peer_wait_in_code(std::string_view code, Spelling spelling) {
    static const Patterns only_mpis(
        "allreduce allgather alltoall bcast sendrecv iprobe mprobe waitall waitany");
    for (const auto& [receiver, name] : hang::calls_in(code)) {
        const auto lower = lower_case(name);
        if (lower.starts_with("mpi_")) {
            if (auto wait = mpi_wait_in_function(name)) return wait;
            continue;
        }
        // Sockets and threads have a `send` or a `wait` too, but only mpi4py spells them with a capital.
        const auto owner = lower_case(receiver);
        const bool is_mpis = !receiver.empty() &&
                             (spelling == Spelling::any || lower != name || only_mpis.match(name) ||
                              owner.contains("comm") || owner.contains("world") || owner.starts_with("req"));
        auto wait = is_mpis ? mpi_wait_named(lower) : std::nullopt;
        if (!wait || lower_case(wait->operation).substr(4) != lower) continue;
        if (lower == name) wait->operation = name;
        return wait;
    }
    return std::nullopt;
}

bool awaits_gil(const Stack& stack) {
    static const Patterns takers(
        "take_gil* PyEval_RestoreThread PyEval_AcquireThread PyGILState_Ensure _PyThreadState_Attach "
        "_PyEval_AcquireLock");
    const auto tail = stack.frames().subspan(native_tail(stack.frames()));
    return std::ranges::any_of(tail, [](const FrameRef& frame) { return takers.match(frame->function); });
}

std::optional<PeerWait> peer_wait_of(const Stack& stack, const SourceLines* sources) {
    const auto frames = stack.frames();
    const auto tail = native_tail(frames);
    if (frames.empty() || awaits_gil(stack)) return std::nullopt;
    if (auto wait = python_wait(frames.first(tail))) return wait;
    if (tail == frames.size()) return source_wait(frames, tail - 1, sources, Spelling::unmistakable);

    auto wait = native_wait(frames, tail);
    if (!wait || wait->library != "MPI" || wait->shape == Shape::shutdown) return wait;
    // The threads that MPI starts for itself wait in healthy jobs too.
    const auto is_runtime = [](const FrameRef& frame) { return origin_of(*frame) == Origin::runtime; };
    if (wait->depth == 0 && wait->operation != "MPI") return wait;
    if (tail == 0 && std::ranges::all_of(frames.first(wait->depth), is_runtime)) return std::nullopt;
    // mpi4py's lower-case calls are made of several of MPI's, and a stripped library may not name its own.
    if (tail == 0 && wait->operation != "MPI") return wait;
    const auto written = source_wait(frames, tail > 0 ? tail - 1 : wait->depth - 1, sources, Spelling::any);
    return written ? written : wait;
}

}  // namespace ranktop
