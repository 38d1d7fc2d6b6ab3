#include "node/comm/library.hpp"

#include <elf.h>
#include <unistd.h>

#include "node/target/loaded_elf.hpp"

namespace ranktop::comm {
namespace {

constexpr std::size_t max_segments = 64;
constexpr std::size_t max_files = 1024;

std::vector<Elf64_Phdr> loaded_segments(Memory& memory, Address start) {
    const auto header = fetch<Elf64_Ehdr>(memory, start);
    auto segments = fetch_array<Elf64_Phdr>(memory, start + header.e_phoff,
                                            std::min<std::size_t>(header.e_phnum, max_segments));
    std::erase_if(segments, [](const Elf64_Phdr& segment) { return segment.p_type != PT_LOAD; });
    return segments;
}

/// A file as it would lie in memory at `start`, before relocation.
class FileImage final : public Memory {
public:
    FileImage(Fd file, Address start) : file_(std::move(file)), start_(start) {
        segments_ = loaded_segments(*this, start);
    }

    std::size_t read(std::span<const target::Transfer> transfers) override {
        std::size_t done = 0;
        for (const auto& [from, to] : transfers) {
            std::ranges::fill(to, std::byte{});
            if (::pread(file_.get(), to.data(), to.size(), offset_of(from + to.size()) - std::ssize(to)) <= 0)
                break;
            ++done;
        }
        return done;
    }

private:
    /// By the end of a range, as a page that holds a segment's first bytes starts before it.
    [[nodiscard]] off_t offset_of(Address end) const {
        Address offset = end - start_;
        for (const auto& segment : segments_) {
            const Address first = start_ + segment.p_vaddr - segments_.front().p_vaddr;
            if (end > first) offset = segment.p_offset + (end - first);
        }
        return static_cast<off_t>(offset);
    }

    Fd file_;
    Address start_;
    std::vector<Elf64_Phdr> segments_;
};

std::shared_ptr<LibraryFile> describe(Memory& image, Address start, std::span<const std::string_view> names) {
    auto file = std::make_shared<LibraryFile>();
    target::PageCache pages(image);
    const auto elf = target::LoadedElf::at(pages, start);
    for (const auto name : names) {
        const Address address = elf ? elf->find_export(pages, name) : 0;
        file->exports.push_back(address == 0 ? 0 : address - start);
    }
    const auto segments = loaded_segments(image, start);
    for (const auto& segment : segments) {
        if (segment.p_memsz <= segment.p_filesz + (file->variables_end - file->variables_start)) continue;
        const Address first = segment.p_vaddr - segments.front().p_vaddr;
        file->variables_start = (first + segment.p_filesz) / sizeof(Address) * sizeof(Address);
        file->variables_end = first + segment.p_memsz;
    }
    return file;
}

}  // namespace

Library Libraries::open(const procfs::ProcessDir& process, Memory& memory, const procfs::MappedFile& mapped,
                        std::span<const std::string_view> names) {
    const auto identity = native::identity_of(process, mapped.path);
    if (!identity || std::cmp_not_equal((*identity)[1], mapped.inode))
        return {mapped.start, describe(memory, mapped.start, names)};
    {
        const std::scoped_lock lock(mutex_);
        if (const auto known = files_.find(*identity); known != files_.end())
            return {mapped.start, known->second};
    }
    auto file = Fd::open("root" + mapped.path, O_RDONLY | O_NONBLOCK, process.descriptor());
    if (!file) return {mapped.start, describe(memory, mapped.start, names)};
    FileImage image(std::move(*file), mapped.start);
    auto described = describe(image, mapped.start, names);
    const std::scoped_lock lock(mutex_);
    if (files_.size() >= max_files) files_.clear();
    files_[*identity] = described;
    return {mapped.start, std::move(described)};
}

}  // namespace ranktop::comm
