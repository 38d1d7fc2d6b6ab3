#include "node/native/module_files.hpp"

#include <sys/stat.h>
#include <zlib.h>

#include <fmt/core.h>

#include "base/text.hpp"

namespace ranktop::native {
namespace {

enum IdentityField : std::size_t { inode_field = 1, size_field = 2 };

constexpr std::string_view deleted_mark = " (deleted)";
constexpr std::size_t first_page_size = 4096;
constexpr std::uint64_t max_checksummed_size = std::uint64_t{256} << 20;

/// `link` is absolute, or relative to the process's directory.
std::optional<FileIdentity> identity_at(const procfs::ProcessDir& process, const std::string& link) {
    struct stat status{};
    if (::fstatat(process.descriptor(), link.c_str(), &status, 0) != 0 || !S_ISREG(status.st_mode))
        return std::nullopt;
    return FileIdentity{static_cast<std::int64_t>(status.st_dev), static_cast<std::int64_t>(status.st_ino),
                        status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

/// Empty unless it is a regular file: opening a device can disturb it.
Bytes file_at(const procfs::ProcessDir& process, const std::string& link) {
    const auto identity = identity_at(process, link);
    if (!identity) return {};
    auto file = Fd::open(link, O_RDONLY | O_NONBLOCK, process.descriptor());
    return file ? Bytes::of_file(std::move(*file), (*identity)[size_field]) : Bytes{};
}

Bytes memory_of(const procfs::ProcessDir& process) {
    auto file = Fd::open("mem", O_RDONLY, process.descriptor());
    return file ? Bytes::of_file(std::move(*file), INT64_MAX) : Bytes{};
}

bool has_checksum(const Bytes& file, std::uint32_t expected) {
    if (file.size() > max_checksummed_size) return false;
    std::string piece(std::size_t{64} << 10, '\0');
    uLong sum = 0;
    for (std::uint64_t offset = 0; offset < file.size(); offset += piece.size()) {
        const auto size = file.read(offset, piece);
        sum = ::crc32(sum, reinterpret_cast<const Bytef*>(piece.data()), size);
    }
    return sum == expected;
}

/// Beside a program in a shared folder, anybody could leave a file with its build id and other names.
bool is_of_trusted_owner(const procfs::ProcessDir& process, const std::string& link,
                         const std::string& program) {
    const auto owner_of = [&](const std::string& path) {
        struct stat status{};
        return ::fstatat(process.descriptor(), path.c_str(), &status, 0) == 0 ? std::optional(status.st_uid)
                                                                              : std::nullopt;
    };
    const auto owner = owner_of(link);
    return owner && (owner == 0U || owner == owner_of(".") || owner == owner_of("root" + program));
}

/// Looks where gdb does, by build id and then by debug link, but only in the file system.
std::optional<ElfImage> find_debug_file(const procfs::ProcessDir& process, const ElfImage& image,
                                        const std::string& path) {
    if (!image.section(".debug_info").bytes.empty()) return std::nullopt;
    const auto id = image.build_id();
    const auto debug_link = image.section(".gnu_debuglink").bytes;
    const auto name = debug_link.text_at(0);
    const auto checksum = Cursor(debug_link, (name.size() + 4) & ~std::size_t{3}).get<std::uint32_t>();

    std::vector<std::string> links;
    if (!id.empty()) {
        std::string by_id =
            fmt::format("/usr/lib/debug/.build-id/{:02x}/", static_cast<unsigned char>(id[0]));
        for (const unsigned char byte : id.substr(1)) by_id += fmt::format("{:02x}", byte);
        links = {"root" + by_id + ".debug", by_id + ".debug"};
    }
    if (!name.empty() && !name.contains('/')) {
        const auto folder = folder_of(path);
        links.push_back(fmt::format("root{}/{}", folder, name));
        links.push_back(fmt::format("root{}/.debug/{}", folder, name));
        links.push_back(fmt::format("root/usr/lib/debug{}/{}", folder, name));
    }
    for (const auto& link : links) {
        if (link == "root" + path || !is_of_trusted_owner(process, link, path)) continue;
        const auto file = file_at(process, link);
        auto candidate = ElfImage::of_file(file);
        if (candidate && (id.empty() ? has_checksum(file, checksum) : candidate->build_id() == id))
            return candidate;
    }
    return std::nullopt;
}

std::shared_ptr<Module> make_module(const procfs::ProcessDir& process, const std::string& path,
                                    std::optional<ElfImage> image) {
    if (!image) return nullptr;
    auto debug_file = find_debug_file(process, *image, path);
    return std::make_shared<Module>(path, std::move(*image), std::move(debug_file));
}

/// For overlay file systems, on which `maps` and `stat` may disagree about an inode.
bool starts_alike(const procfs::ProcessDir& process, const std::string& link, Address header) {
    const auto start = file_at(process, link).copy(0, first_page_size);
    return !start.empty() && start == memory_of(process).copy(header, start.size());
}

}  // namespace

std::optional<FileIdentity> identity_of(const procfs::ProcessDir& process, const std::string& path) {
    return identity_at(process, "root" + path);
}

std::shared_ptr<Module> ModuleFiles::open(const procfs::ProcessDir& process,
                                          const procfs::CodeMapping& mapping) {
    if (mapping.header == 0) return nullptr;
    auto path = mapping.path;
    if (path.ends_with(deleted_mark)) path.resize(path.size() - deleted_mark.size());

    // A deleted program can still be opened as `exe`, and by root any file through `map_files`.
    const std::array links{"root" + mapping.path, std::string("exe"), mapping.link()};
    for (const auto& link : std::span(links).first(mapping.inode == 0 ? 0 : links.size())) {
        const auto identity = identity_at(process, link);
        if (!identity) continue;
        if (static_cast<std::uint64_t>((*identity)[inode_field]) != mapping.inode &&
            (link == "exe" || !starts_alike(process, link, mapping.header)))
            continue;
        if (auto module = open_file(process, link, *identity, path)) return module;
    }
    return make_module(process, path, ElfImage::of_memory(memory_of(process), mapping.header));
}

std::shared_ptr<Module> ModuleFiles::open_file(const procfs::ProcessDir& process, const std::string& link,
                                               const FileIdentity& identity, const std::string& path) {
    std::unique_lock lock(mutex_);
    if (auto known = modules_[identity].lock()) return known;
    // A mount that hangs must not keep others from their files.
    lock.unlock();
    auto module = make_module(process, path, ElfImage::of_file(file_at(process, link)));
    lock.lock();
    std::erase_if(modules_, [](const auto& entry) { return entry.second.expired(); });
    if (auto rival = modules_[identity].lock()) return rival;
    modules_[identity] = module;
    return module;
}

}  // namespace ranktop::native
