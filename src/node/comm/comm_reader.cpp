#include "node/comm/comm_reader.hpp"

#include <bit>

#include "base/text.hpp"
#include "node/comm/gloo_backend.hpp"
#include "node/comm/message_list.hpp"
#include "node/comm/open_mpi.hpp"
#include "node/comm/torch.hpp"

namespace ranktop::comm {
namespace {

/// It changes when a library is loaded, and costs a hundredth of what the list of mappings does.
std::string size_of_libraries(const procfs::ProcessDir& process) {
    const auto status = process.read("status").value_or("");
    const auto start = status.find("\nVmLib:");
    return start == std::string::npos ? "unknown"
                                      : status.substr(start, status.find('\n', start + 1) - start);
}

}  // namespace

CommReader::CommReader(procfs::ProcessDir process, std::shared_ptr<Libraries> libraries)
    : process_(std::move(process)), libraries_(std::move(libraries)) {}

Comm CommReader::read() {
    follow_libraries();
    Comm comm;
    for (const auto& [place, source] : sources_) source->read(*memory_, comm);
    tidy_messages(comm);
    return comm;
}

void CommReader::follow_libraries() {
    auto size = size_of_libraries(process_);
    if (size == size_of_libraries_) return;
    size_of_libraries_ = std::move(size);
    memory_.emplace(process_);  // The old one is void after an exec.
    auto earlier = std::exchange(sources_, {});
    for (const auto& mapped : procfs::parse_mapped_programs(process_.read("maps").value_or(""))) {
        const std::pair place(mapped.start, mapped.inode);
        auto source = earlier.contains(place) ? std::move(earlier[place]) : open(mapped);
        if (source) sources_[place] = std::move(source);
    }
}

std::unique_ptr<Source> CommReader::open(const procfs::MappedFile& mapped) {
    const auto name = base_name(mapped.path);
    if (name.starts_with("libtorch_cpu.so"))
        return gloo_source(process_, libraries_->open(process_, *memory_, mapped, gloo::type_names));
    if (name.starts_with("libtorch_cuda.so") || name.starts_with("libtorch_hip.so"))
        return nccl_source(process_, libraries_->open(process_, *memory_, mapped, {}));
    if (!name.starts_with("libmpi")) return nullptr;
    const auto library = libraries_->open(process_, *memory_, mapped, open_mpi::export_names);
    std::array<Address, open_mpi::export_names.size()> exports{};
    for (std::size_t i = 0; i < exports.size(); ++i) exports[i] = library.exported(i);
    if (exports.front() == 0) return nullptr;
    return open_mpi_source(std::bit_cast<open_mpi::Exports>(exports));
}

}  // namespace ranktop::comm
