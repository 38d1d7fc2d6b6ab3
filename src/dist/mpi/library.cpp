#include "dist/mpi/library.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace ranktop::dist {
namespace {

/// A predefined handle: a number in the standard ABI and in MPICH, and the address of an object in Open MPI.
struct Constant {
    std::intptr_t standard_abi;
    int mpich;
    const char* open_mpi;
};

constexpr Constant comm_world{0x101, 0x44000000, "ompi_mpi_comm_world"};
constexpr Constant errors_return{0x143, 0x54000001, "ompi_mpi_errors_return"};
constexpr Constant byte_type{0x247, 0x4c00010d, "ompi_mpi_byte"};

// In the order of ranktop_type and of ranktop_operation.
constexpr std::array<Constant, 10> types{{{0x240, 0x4c000137, "ompi_mpi_int8_t"},
                                          {0x241, 0x4c00013b, "ompi_mpi_uint8_t"},
                                          {0x248, 0x4c000238, "ompi_mpi_int16_t"},
                                          {0x249, 0x4c00023c, "ompi_mpi_uint16_t"},
                                          {0x250, 0x4c000439, "ompi_mpi_int32_t"},
                                          {0x251, 0x4c00043d, "ompi_mpi_uint32_t"},
                                          {0x258, 0x4c00083a, "ompi_mpi_int64_t"},
                                          {0x259, 0x4c00083e, "ompi_mpi_uint64_t"},
                                          {0x210, 0x4c00040a, "ompi_mpi_float"},
                                          {0x214, 0x4c00080b, "ompi_mpi_double"}}};
constexpr std::array<Constant, 10> operations{{{0x21, 0x58000003, "ompi_mpi_op_sum"},
                                               {0x24, 0x58000004, "ompi_mpi_op_prod"},
                                               {0x22, 0x58000002, "ompi_mpi_op_min"},
                                               {0x23, 0x58000001, "ompi_mpi_op_max"},
                                               {0x30, 0x58000005, "ompi_mpi_op_land"},
                                               {0x31, 0x58000007, "ompi_mpi_op_lor"},
                                               {0x32, 0x58000009, "ompi_mpi_op_lxor"},
                                               {0x28, 0x58000006, "ompi_mpi_op_band"},
                                               {0x29, 0x58000008, "ompi_mpi_op_bor"},
                                               {0x2a, 0x5800000a, "ompi_mpi_op_bxor"}}};

using Text = std::array<char, 8192 + 1>;  // The longest version string that any family allows.

std::string version_of(void* library) {
    const auto get = reinterpret_cast<int (*)(char*, int*)>(::dlsym(library, "MPI_Get_library_version"));
    Text text{};
    int length = 0;
    return get != nullptr && get(text.data(), &length) == 0 ? std::string(trim(text.data())) : "";
}

/// `Handle` is int or void*.
template <typename Handle>
class Binding final : public Mpi {
public:
    explicit Binding(MpiFamily family) : family_(family) {
        std::ranges::transform(types, types_.begin(), [this](const Constant& type) { return handle(type); });
        std::ranges::transform(operations, operations_.begin(),
                               [this](const Constant& op) { return handle(op); });
    }

    /// The first symbol that was not found.
    [[nodiscard]] const char* missing() const { return missing_; }

    [[nodiscard]] std::string version() const override { return version_of(RTLD_DEFAULT); }
    [[nodiscard]] std::string path() const override {
        Dl_info where{};
        return ::dladdr(::dlsym(RTLD_DEFAULT, "MPI_Get_library_version"), &where) != 0 ? where.dli_fname : "";
    }
    [[nodiscard]] std::string describe(int error) const override {
        Text text{};
        int length = 0;
        return error_string_(error, text.data(), &length) == 0 ? text.data()
                                                               : "error " + std::to_string(error);
    }
    [[nodiscard]] bool is_initialised() const override { return ask(initialized_); }
    [[nodiscard]] bool is_finalised() const override { return ask(finalized_); }

    int initialise() override {
        const int thread_serialized = family_ == MpiFamily::standard_abi ? 2048 : 2;
        int provided = 0;
        return init_thread_(nullptr, nullptr, thread_serialized, &provided);
    }
    int finalise() override { return finalize_(); }
    [[nodiscard]] World world() const override {
        World world;
        comm_rank_(comm_, &world.rank);
        comm_size_(comm_, &world.size);
        return world;
    }
    int isolate() override { return comm_dup_(comm_, &comm_); }
    int return_errors() override { return set_errhandler_(comm_, errors_return_); }

    int barrier() override { return barrier_(comm_); }
    int broadcast(void* data, int bytes, int root) override {
        return bcast_(data, bytes, byte_, root, comm_);
    }
    int all_reduce(const void* values, void* result, int count, ranktop_type type,
                   ranktop_operation operation) override {
        if (values == result) values = pointer(family_ == MpiFamily::mpich ? -1 : 1);  // MPI_IN_PLACE
        return allreduce_(values, result, count, types_[type], operations_[operation], comm_);
    }
    int all_gather(const void* data, int bytes, void* result) override {
        return allgather_(data, bytes, byte_, result, bytes, byte_, comm_);
    }

    int start_send(const void* data, int bytes, int peer, int tag, Request& request) override {
        return isend_(data, bytes, byte_, peer, tag, comm_, &request);
    }
    int start_receive(void* data, int bytes, int peer, int tag, Request& request) override {
        return irecv_(data, bytes, byte_, peer, tag, comm_, &request);
    }
    int test(Request& request, bool& done) override {
        std::array<std::int64_t, 8> status{};
        int flag = 0;
        const int error = test_(&request, &flag, status.data());
        done = flag != 0;
        return error;
    }

private:
    static void* pointer(std::intptr_t number) {
        return reinterpret_cast<void*>(number);  // NOLINT(performance-no-int-to-ptr): MPI defines them so.
    }

    static bool ask(int (*question)(int*)) {
        int answer = 0;
        return question(&answer) == 0 && answer != 0;
    }

    // Looked up globally, as the linker would: a program that names MPI_COMM_WORLD holds the real copy of it,
    // and profilers stand in front of the functions.
    void* symbol(const char* name) {
        void* address = ::dlsym(RTLD_DEFAULT, name);
        if (address == nullptr && missing_ == nullptr) missing_ = name;
        return address;
    }

    Handle handle(const Constant& constant) {
        if constexpr (std::is_same_v<Handle, int>) {
            return constant.mpich;
        } else {
            return family_ == MpiFamily::open_mpi ? symbol(constant.open_mpi)
                                                  : pointer(constant.standard_abi);
        }
    }

    /// A function of MPI's, which converts to the pointer that it is assigned to.
    struct Found {
        void* address;
        template <typename Function>
        operator Function*() const {
            return reinterpret_cast<Function*>(address);
        }
    };
    Found find(const char* name) { return {symbol(name)}; }

    MpiFamily family_;
    const char* missing_ = nullptr;
    Handle comm_ = handle(comm_world);
    Handle errors_return_ = handle(errors_return);
    Handle byte_ = handle(byte_type);
    std::array<Handle, types.size()> types_{};
    std::array<Handle, operations.size()> operations_{};

    int (*init_thread_)(int*, char***, int, int*) = find("MPI_Init_thread");
    int (*finalize_)() = find("MPI_Finalize");
    int (*initialized_)(int*) = find("MPI_Initialized");
    int (*finalized_)(int*) = find("MPI_Finalized");
    int (*error_string_)(int, char*, int*) = find("MPI_Error_string");
    int (*comm_rank_)(Handle, int*) = find("MPI_Comm_rank");
    int (*comm_size_)(Handle, int*) = find("MPI_Comm_size");
    int (*comm_dup_)(Handle, Handle*) = find("MPI_Comm_dup");
    int (*set_errhandler_)(Handle, Handle) = find("MPI_Comm_set_errhandler");
    int (*barrier_)(Handle) = find("MPI_Barrier");
    int (*bcast_)(void*, int, Handle, int, Handle) = find("MPI_Bcast");
    int (*allreduce_)(const void*, void*, int, Handle, Handle, Handle) = find("MPI_Allreduce");
    int (*allgather_)(const void*, int, Handle, void*, int, Handle, Handle) = find("MPI_Allgather");
    // A Request has room for the handle of any family.
    int (*isend_)(const void*, int, Handle, int, int, Handle, void*) = find("MPI_Isend");
    int (*irecv_)(void*, int, Handle, int, int, Handle, void*) = find("MPI_Irecv");
    int (*test_)(void*, int*, void*) = find("MPI_Test");
};

template <typename Handle>
Result<std::unique_ptr<Mpi>> bind_as(MpiFamily family) {
    auto binding = std::make_unique<Binding<Handle>>(family);
    if (binding->missing() != nullptr) return fail(std::string("it lacks ") + binding->missing());
    return binding;
}

}  // namespace

Result<MpiFamily> family_of(void* library) {
    if (::dlsym(library, "MPI_Init_thread") == nullptr) return fail("it is not an MPI library");
    // MPICH 5 has this function under its own ABI too, and then gives -1.
    const auto abi_version = reinterpret_cast<int (*)(int*, int*)>(::dlsym(library, "MPI_Abi_get_version"));
    int major = 0;
    int minor = 0;
    if (abi_version != nullptr && abi_version(&major, &minor) == 0 && major >= 1)
        return MpiFamily::standard_abi;
    if (::dlsym(library, comm_world.open_mpi) != nullptr) return MpiFamily::open_mpi;
    const auto version = version_of(library);
    for (const auto* name : {"MPICH", "MVAPICH", "Intel(R) MPI", "ParaStation"}) {
        if (version.contains(name)) return MpiFamily::mpich;
    }
    return fail("it is neither Open MPI, nor of the MPICH family, nor of the standard ABI");
}

Result<std::unique_ptr<Mpi>> bind_mpi(MpiFamily family) {
    return family == MpiFamily::mpich ? bind_as<int>(family) : bind_as<void*>(family);
}

}  // namespace ranktop::dist
