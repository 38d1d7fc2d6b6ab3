#include "node/comm/comm_reader.hpp"

#include <bit>

#include "base/text.hpp"
#include "node/comm/gloo_backend.hpp"
#include "node/comm/message_list.hpp"
#include "node/comm/open_mpi.hpp"
#include "node/comm/shared_segments.hpp"
#include "node/comm/torch.hpp"

namespace ranktop::comm {
namespace {

/// Open MPI's, and then a function of every MPI.
constexpr auto mpi_names = [] {
    std::array<std::string_view, open_mpi::export_names.size() + 1> names;
    *std::ranges::copy(open_mpi::export_names, names.begin()).out = "PMPI_Init";
    return names;
}();

class OtherMpi final : public Source {
public:
    explicit OtherMpi(std::unique_ptr<Source> segments) : segments_(std::move(segments)) {}

    void read(Memory& memory, Comm& comm) override {
        segments_->read(memory, comm);
        comm.gaps.emplace_back("pending messages are read only from Open MPI, and this job uses another MPI");
    }

private:
    std::unique_ptr<Source> segments_;
};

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
    const auto library = libraries_->open(process_, *memory_, mapped, mpi_names);
    if (library.exported(mpi_names.size() - 1) == 0) return nullptr;  // A binding for another language.
    auto segments = shared_segments_source(process_);
    if (library.exported(0) == 0) return std::make_unique<OtherMpi>(std::move(segments));
    std::array<Address, open_mpi::export_names.size()> exports{};
    for (std::size_t i = 0; i < exports.size(); ++i) exports[i] = library.exported(i);
    return open_mpi_source(std::bit_cast<open_mpi::Exports>(exports), std::move(segments));
}

}  // namespace ranktop::comm
