#include "node/target/memory.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>

namespace ranktop::target {

std::size_t ProcessMemory::read(std::span<const Transfer> transfers) {
    if (file_) return read_through_file(transfers);
    refused_ = false;
    constexpr std::size_t batch_size = 256;
    std::array<iovec, batch_size> local;
    std::array<iovec, batch_size> remote;
    std::size_t done = 0;
    while (done < transfers.size()) {
        const auto batch = transfers.subspan(done, std::min(batch_size, transfers.size() - done));
        for (std::size_t i = 0; i < batch.size(); ++i) {
            local[i] = {batch[i].to.data(), batch[i].to.size()};
            remote[i] = {std::bit_cast<void*>(batch[i].from), batch[i].to.size()};
        }
        auto copied =
            ::process_vm_readv(process_->pid(), local.data(), batch.size(), remote.data(), batch.size(), 0);
        if (copied < 0 && (errno == EPERM || errno == EACCES || errno == ENOSYS))
            return read_through_file(transfers);
        for (const auto& transfer : batch) {
            copied -= std::ssize(transfer.to);
            if (copied < 0) return done;
            ++done;
        }
    }
    return done;
}

std::size_t ProcessMemory::read_through_file(std::span<const Transfer> transfers) {
    if (!file_) {
        auto file = Fd::open("mem", O_RDONLY, process_->descriptor());
        refused_ = !file && (file.error().code == EACCES || file.error().code == EPERM);
        if (!file) return 0;
        file_ = std::move(*file);
    }
    std::size_t done = 0;
    for (const auto& [from, to] : transfers) {
        if (::pread(file_.get(), to.data(), to.size(), static_cast<off_t>(from)) != std::ssize(to)) break;
        ++done;
    }
    return done;
}

}  // namespace ranktop::target
