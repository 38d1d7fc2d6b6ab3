#include "simulator/programs.hpp"

#include <array>

#include <fmt/core.h>

#include "base/text.hpp"
#include "simulator/stencil.hpp"

namespace ranktop::simulator {
namespace {

constexpr std::string_view own = "/home/user1/project/";
constexpr std::string_view standard = "/opt/conda/envs/work/lib/python3.12/";
constexpr std::string_view torch = "/opt/conda/envs/work/lib/python3.12/site-packages/torch/";
constexpr std::string_view libc = "/usr/lib/x86_64-linux-gnu/libc.so.6";
constexpr std::string_view libpython = "/opt/conda/envs/work/bin/python3.12";
constexpr std::string_view libmpi = "/opt/openmpi/lib/libmpi.so.40";
constexpr std::string_view libtorch =
    "/opt/conda/envs/work/lib/python3.12/site-packages/torch/lib/libtorch_cuda.so";
constexpr std::string_view libnumpy =
    "/opt/conda/envs/work/lib/python3.12/site-packages/numpy/_core/_umath.so";

constexpr int collective_line = 171;
constexpr int receive_line = 172;
constexpr int prompt_line = 173;

/// Adds calls from the outermost inwards.
class ThreadMaker {
public:
    explicit ThreadMaker(std::string_view name, std::uint64_t chance = 0) : chance_(chance) {
        thread_ = {.name = name, .main = name == "MainThread", .gil = false};
        if (thread_.main) {
            native(libc, "__libc_start_main __libc_start_call_main")
                .native(libpython, "Py_BytesMain Py_RunMain");
            return;
        }
        native(libc, "__clone3 start_thread");
        for (const auto* function : {"_bootstrap", "_bootstrap_inner", "run"})
            python(standard, "threading.py", function, 1012).objects("self");
    }

    int pick(int choices) { return static_cast<int>(std::exchange(chance_, chance_ / choices) % choices); }

    ThreadMaker& python(std::string_view folder, std::string_view file, std::string_view function, int line) {
        frames_.emplace_back(
            Frame{.function = std::string(function), .file = std::string(folder).append(file), .line = line});
        ++python_frame_;
        return *this;
    }

    ThreadMaker& native(std::string_view library, std::string_view functions) {
        for (const auto function : split_words(functions))
            frames_.emplace_back(Frame{.kind = FrameKind::native,
                                       .function = std::string(function),
                                       .library = std::string(library)});
        return *this;
    }

    ThreadMaker& add(std::string_view name, std::string_view type, std::string value,
                     std::optional<double> number = {}) {
        variables_.push_back({python_frame_, python_frame_ == 0 ? Scope::module : Scope::local,
                              std::string(name), std::string(type), std::move(value), number});
        return *this;
    }

    ThreadMaker& number(std::string_view name, std::uint64_t value) {
        return add(name, "int", std::to_string(value), static_cast<double>(value));
    }

    ThreadMaker& constants(std::string_view names) {
        for (const auto name : split_words(names)) number(name, name.size() * 64);
        return *this;
    }

    ThreadMaker& objects(std::string_view names) {
        for (const auto name : split_words(names)) add(name, "object", fmt::format("<{}>", name));
        return *this;
    }

    ThreadMaker& waits(Wait::Kind kind) {
        thread_.wait = Wait{.kind = kind};
        return *this;
    }

    Thread make() {
        thread_.stack = Stack(std::move(frames_));
        thread_.variables = std::move(variables_);
        return std::move(thread_);
    }

private:
    Thread thread_;
    std::uint64_t chance_;
    std::vector<FrameRef> frames_;
    std::vector<Variable> variables_;
    int python_frame_ = -1;
};

/// `rank` differs on every rank, and `loss` on every rank at every step.
void enter_loop(ThreadMaker& thread, const Whereabouts& rank, std::string_view file, int line) {
    thread.python(own, file, "<module>", 240)
        .objects("__name__ __doc__ __file__ logger parser DATA_ROOT CONFIG");
    thread.constants("SEED LOG_EVERY SAVE_EVERY MAX_STEPS WARMUP");
    thread.python(own, file, "main", 221)
        .objects("args config device model optimizer scheduler loader writer");
    thread.add("rank", "int", rank_text_mark(rank.place), rank_mark(rank.place))
        .number("local_rank", rank.place);
    thread.constants(
        "world_size args.batch_size args.epochs args.seq_len args.layers args.heads args.width args.workers");
    thread.python(own, file, "run_epoch", line)
        .objects("model optimizer loader batch inputs targets outputs");
    thread.number("epoch", 3).number("step", rank.step);
    thread.add("loss", "float", fmt::format("0.{}{}", rank.step, rank_text_mark(rank.place)),
               static_cast<double>(rank.step));
}

void call_module(ThreadMaker& thread, std::string_view folder, std::string_view file, int line) {
    thread.python(torch, "nn/modules/module.py", "_wrapped_call_impl", 1751).objects("self args kwargs");
    thread.python(torch, "nn/modules/module.py", "_call_impl", 1762).objects("self args kwargs forward_call");
    thread.python(folder, file, "forward", line).objects("self x mask").constants("self.width self.heads");
}

/// Twenty frames that are the operator's own, and one of eight at which the look caught it.
void run_operator(ThreadMaker& thread, std::string_view library, std::string_view name) {
    for (int depth = 0; depth < 20; ++depth) {
        thread.native(
            library,
            fmt::format("c10::impl::wrap_kernel_functor_unboxed_<at::_ops::{},c10::DispatchKey({})>::call",
                        name, depth));
    }
    thread.native(library, fmt::format("at::native::{}_kernel_part{}", name, thread.pick(8)));
}

constexpr std::array operators{"addmm",   "bmm", "softmax", "layer_norm", "gelu",
                               "dropout", "add", "mul",     "copy",       "embedding"};

void block_on_lock(ThreadMaker& thread) {
    thread.native(libc, "pthread_cond_wait __futex_abstimed_wait_common").waits(Wait::Kind::lock);
}

void train(ThreadMaker& thread, const Whereabouts& rank) {
    const bool computes = rank.activity == Activity::computing;
    enter_loop(thread, rank, "train.py", computes ? 160 : collective_line);
    if (!computes) {
        for (int depth = 0; depth < 12; ++depth) {
            thread.python(torch, "distributed/fsdp/_runtime_utils.py",
                          fmt::format("_post_backward_part{}", depth), 700 + depth);
            thread.objects("state handle flat_param unsharded_grad").constants("numel chunk_size");
        }
        thread.python(torch, "distributed/c10d_logger.py", "wrapper", 81).objects("args kwargs func");
        thread.python(torch, "distributed/distributed_c10d.py", "all_reduce", 2815)
            .objects("tensor op group opts work");
        for (int depth = 0; depth < 16; ++depth)
            thread.native(
                libtorch,
                fmt::format("pybind11::cpp_function::initialize<c10d::Work,{}>::dispatcher", depth));
        return block_on_lock(thread.native(libtorch, "c10d::Work::wait"));
    }
    call_module(thread, torch, "nn/parallel/distributed.py", 1637);
    thread.python(torch, "nn/parallel/distributed.py", "_run_ddp_forward", 1464)
        .objects("self inputs kwargs");
    call_module(thread, own, "model.py", 180);
    thread.python(torch, "utils/checkpoint.py", "checkpoint", 495).objects("function args kwargs gen");
    call_module(thread, torch, "nn/modules/container.py", 240);
    call_module(thread, own, "model.py", 120 + thread.pick(4));
    call_module(thread, own, "attention.py", 60 + thread.pick(6));
    if (thread.pick(2) == 0) call_module(thread, torch, "nn/modules/linear.py", 125 + thread.pick(3));
    run_operator(thread, libtorch, operators.at(thread.pick(operators.size())));
}

void solve(ThreadMaker& thread, const Whereabouts& rank) {
    enter_loop(thread, rank, "solve.py", 160);
    for (int level = 0; level < 10; ++level)
        thread.python(own, "multigrid.py", fmt::format("cycle_level{}", level), 40 + level)
            .objects("grid residual comm")
            .constants("nx ny nz");
    if (rank.activity == Activity::computing) {
        thread.python(own, "stencil.py", "relax", 20 + thread.pick(24)).objects("u f");
        return run_operator(thread, libnumpy, operators.at(thread.pick(operators.size())));
    }
    const bool receives = rank.activity == Activity::receiving;
    thread.python(own, "halo.py", "exchange", receives ? receive_line : collective_line)
        .objects("comm buffer");
    thread.native(
        libmpi, receives
                    ? "PMPI_Recv mca_pml_ob1_recv"
                    : "PMPI_Allreduce mca_coll_han_allreduce_intra ompi_coll_tuned_allreduce_intra_dec_fixed "
                      "ompi_coll_base_allreduce_intra_recursivedoubling ompi_coll_base_sendrecv_actual");
    // A rank that waits in MPI spins, so each look finds it elsewhere.
    thread.native(libmpi, "ompi_request_default_wait ompi_sync_wait_mt opal_progress");
    for (int depth = thread.pick(4); depth >= 0; --depth)
        thread.native(libmpi, fmt::format("mca_btl_progress_part{}", thread.pick(6)));
}

Thread helper(std::string_view name, std::string_view file, std::string_view function) {
    ThreadMaker thread(name);
    thread.python(standard, file, function, 231).objects("self buffer notempty send_bytes close");
    thread.python(standard, "threading.py", "wait", 355).objects("self timeout waiter saved_state gotit");
    block_on_lock(
        thread.native(libpython, "lock_PyThread_acquire_lock acquire_timed PyThread_acquire_lock_timed"));
    return thread.make();
}

}  // namespace

std::vector<Thread> threads_of(Plan::Program program, const Whereabouts& rank) {
    ThreadMaker main("MainThread", rank.chance);
    if (rank.activity == Activity::reading_stdin) {
        enter_loop(main, rank, "train.py", 165);
        main.python(own, "checkpoint.py", "confirm_overwrite", prompt_line).objects("path");
        main.native(libpython, "builtin_input").native(libc, "_IO_fgets read").waits(Wait::Kind::stdin_read);
    } else {
        (program == Plan::Program::torch ? train : solve)(main, rank);
    }
    static const std::array helpers{helper("pt_data_pin", "queue.py", "get"),
                                    helper("QueueFeederThread", "multiprocessing/queues.py", "_feed"),
                                    helper("Thread-1 (monitor)", "site-packages/tqdm/_monitor.py", "run")};
    return {main.make(), helpers[0], helpers[1], helpers[2]};
}

std::vector<Thread> threads_of_worker(bool is_loading) {
    ThreadMaker main("MainThread");
    main.python(standard, "multiprocessing/process.py", "_bootstrap", 314).objects("self");
    main.python(torch, "utils/data/_utils/worker.py", "_worker_loop", is_loading ? 349 : 317)
        .objects("dataset index_queue");
    if (is_loading) {
        main.python(own, "data.py", "__getitem__", 58).objects("self index");
    } else {
        main.python(standard, "multiprocessing/queues.py", "get", 113)
            .native(libc, "poll")
            .waits(Wait::Kind::poll);
    }
    return {main.make(), helper("QueueFeederThread", "multiprocessing/queues.py", "_feed")};
}

std::string source_of(const Frame& frame) {
    if (frame.line == prompt_line) return R"(answer = input("overwrite? "))";
    if (frame.line == receive_line) return "comm.Recv(buffer, source=left)";
    if (frame.line == collective_line)
        return frame.function == "exchange" ? "comm.Allreduce(MPI.IN_PLACE, buffer)" : "loss.backward()";
    return fmt::format("hidden = self.part_{}(hidden, mask=mask, **options)", frame.line.value_or(0));
}

}  // namespace ranktop::simulator
