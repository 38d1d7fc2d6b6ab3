#include "model/probe_report.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/word_patterns.hpp"

namespace ranktop {
namespace {

constexpr std::string_view key_packages =
    "accelerate deepspeed transformers tensorflow torch megatron megatron-* vllm sglang triton flash-attn "
    "deep-ep nvidia-cublas* nvidia-nccl* nvidia-nvshmem* nvidia-cudnn-cu* nvidia-cuda-runtime* flash-attn-* "
    "transformer-engine jax jaxlib mpi4py nccl cudnn cuda-version openmpi mpich ucx libfabric";

constexpr std::string_view key_variables =
    "NCCL_* UCX_* FI_* CUDA_* TORCH_* PYTORCH_* GLOO_* RCCL_* NVSHMEM_* CUDNN_* CUBLAS_* HIP_* HSA_* ROCR_* "
    "CCL_* ZE_* MPICH_* OMPI_MCA_btl* OMPI_MCA_pml* OMPI_MCA_mtl* OMPI_MCA_coll* I_MPI_FABRICS I_MPI_OFI_* "
    "PYTHONPATH PYTHONHOME LD_LIBRARY_PATH LD_PRELOAD OMP_NUM_THREADS NVIDIA_DRIVER_CAPABILITIES "
    "NVIDIA_PYTORCH_VERSION NVIDIA_VISIBLE_DEVICES";

constexpr std::string_view key_libraries =
    "libnccl* librccl* libcuda libcudart* libcudnn libcublas libnvshmem* libamdhip64 libccl libmpi libmpich* "
    "libmpi_cray libmpi_gnu* libucp libfabric libibverbs libtorch libpython* libc libstdc++";

void keep(Fact& facts, std::string_view member, bool (*wanted)(std::string_view), std::string_view new_name) {
    if (!facts.has(member)) return;
    Fact& kept = facts.at(member);
    std::erase_if(kept.members, [&](const Fact& fact) { return !wanted(fact.name); });
    kept.name = new_name;
}

}  // namespace

std::string normal_package_name(std::string_view name) {
    return lower_case(join(split_words(name, "-_. "), "-"));
}

bool is_key_package(std::string_view name) {
    return fits_pattern(name, key_packages);
}

bool is_key_variable(std::string_view name) {
    return fits_pattern(name, key_variables);
}

bool is_key_library(std::string_view name) {
    return fits_pattern(name, key_libraries);
}

const Fact& packages_of(const Fact& facts) {
    return facts[facts.has("packages") ? "packages" : "key_packages"];
}

const Fact& variables_of(const Fact& facts) {
    return facts[facts.has("envs") ? "envs" : "key_envs"];
}

void keep_key_variables(Fact& facts) {
    keep(facts, "envs", is_key_variable, "key_envs");
    keep(facts, "libraries", is_key_library, "libraries");
    if (!facts.has("ranks")) return;
    for (auto& rank : facts.at("ranks").members) keep_key_variables(rank);
}

void keep_key_packages(Fact& facts) {
    if (!facts.has("packages")) return;
    const auto is_key = [](std::string_view name) { return is_key_package(normal_package_name(name)); };
    keep(facts, "packages", is_key, "key_packages");
    keep(facts, "package_origins", is_key, "package_origins");
    // The one name that sysprobe's short form spells otherwise.
    for (auto& package : facts.at("key_packages").members) {
        if (package.name == "deep-ep") package.name = "deep_ep";
    }
}

}  // namespace ranktop
