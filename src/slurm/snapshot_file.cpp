#include "slurm/snapshot_file.hpp"

#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/fd.hpp"
#include "base/files.hpp"
#include "slurm/site.hpp"
#include "wire/cluster_fields.hpp"
#include "wire/reader.hpp"
#include "wire/writer.hpp"

namespace ranktop::slurm {
namespace {

using namespace cluster;

constexpr std::string_view magic = "ranktop cluster snapshot ";
constexpr std::size_t max_file_bytes = std::size_t{64} << 20;
constexpr std::size_t max_content_bytes = std::size_t{256} << 20;

/// Changes when a record gains or loses a member.
template <typename... Records>
constexpr std::uint32_t layout_of() {
    std::uint32_t hash = 0;
    for (const auto names : {field_names(std::type_identity<Records>{}, wire::Listed{})...}) {
        for (const char letter : names) hash = (hash * 31) + letter;
    }
    return hash;
}

std::string heading(std::string_view site_key) {
    constexpr auto layout = layout_of<Gres, Node, Share, cluster::Job, Reservation, Partition, Limit, Qos,
                                      Grant, Cluster, Attempt, Error>();
    return fmt::format("{}{:08x} {}\n", magic, layout, site_key);
}

/// The change of status is part of it, so that a file whose owner or mode is mended is read again.
std::array<std::int64_t, 5> version_of(const struct stat& status) {
    return {static_cast<std::int64_t>(status.st_ino), status.st_size, status.st_ctim.tv_sec,
            status.st_ctim.tv_nsec, status.st_mode};
}

Result<> check_trust(const struct stat& status, const std::vector<unsigned>& owners) {
    if (!S_ISREG(status.st_mode)) return fail("it is not a plain file");
    if (std::ranges::count(owners, status.st_uid) == 0) {
        const auto owner = user_name(status.st_uid);
        return fail(
            fmt::format("it belongs to {0}; to believe a site's publisher, give --publisher {0}", owner));
    }
    if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0) return fail("others than its owner can write to it");
    return {};
}

}  // namespace

Result<std::string> encode_bulletin(const Bulletin& bulletin, std::string_view site_key) {
    wire::Writer writer;
    writer.put(bulletin.attempt);
    writer.put(bulletin.cluster);
    const auto content = writer.take();

    auto bytes = heading(site_key);
    const auto start = bytes.size();
    bytes.resize(start + ::ZSTD_compressBound(content.size()));
    const std::unique_ptr<ZSTD_CCtx, decltype(&::ZSTD_freeCCtx)> context(::ZSTD_createCCtx(),
                                                                         ::ZSTD_freeCCtx);
    ::ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
    ::ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    const auto size = ::ZSTD_compress2(context.get(), bytes.data() + start, bytes.size() - start,
                                       content.data(), content.size());
    if (::ZSTD_isError(size) != 0) return fail(fmt::format("cannot compress: {}", ::ZSTD_getErrorName(size)));
    bytes.resize(start + size);
    return bytes;
}

Result<Bulletin> decode_bulletin(std::string_view bytes, std::string_view site_key) {
    const auto expected = heading(site_key);
    if (!bytes.starts_with(magic)) return fail("it is not a snapshot");
    if (!bytes.starts_with(expected))
        return fail("it is of another cluster, or of another version of ranktop");
    bytes.remove_prefix(expected.size());
    const auto size = ::ZSTD_getFrameContentSize(bytes.data(), bytes.size());
    if (size > max_content_bytes) return fail("it is damaged");
    std::string content(size, '\0');
    if (::ZSTD_decompress(content.data(), size, bytes.data(), bytes.size()) != size)
        return fail("it is damaged");

    wire::Reader reader;
    reader.start(content);
    Bulletin bulletin;
    reader.get(bulletin.attempt);
    reader.get(bulletin.cluster);
    if (!reader.finished()) return fail("it is damaged");
    return bulletin;
}

std::optional<Bulletin> SnapshotFile::read_if_changed() {
    const auto ignore = [&](const Error& error) {
        objection_ = fmt::format("{} is ignored: {}", path_, error.cause);
        return std::nullopt;
    };
    // It is opened each time because only that makes NFS look at the server. A FIFO must not block us.
    const auto file = Fd::open(path_, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    struct stat status{};
    if (!file || ::fstat(file->get(), &status) != 0) {
        seen_ = {};
        objection_.clear();
        if (file || file.error().code == ENOENT || file.error().code == ENOTDIR) return std::nullopt;
        return ignore(fail_errno("cannot open it", file.error().code).error());
    }
    if (std::exchange(seen_, version_of(status)) == version_of(status)) return std::nullopt;
    if (const auto trusted = check_trust(status, trusted_owners_); !trusted) return ignore(trusted.error());
    const auto bytes = read_all(file->get(), max_file_bytes);
    if (!bytes) return ignore(bytes.error());
    auto bulletin = decode_bulletin(*bytes, site_key_);
    if (!bulletin) return ignore(bulletin.error());
    objection_.clear();
    return std::move(*bulletin);
}

Result<> SnapshotFile::write(const Bulletin& bulletin, unsigned mode) {
    RANKTOP_LET(bytes, encode_bulletin(bulletin, site_key_));
    RANKTOP_LET(file, replace_file(path_, bytes, mode));
    struct stat status{};
    if (::fstat(file.get(), &status) != 0) return fail_errno("cannot write " + path_);
    seen_ = version_of(status);
    objection_.clear();
    return {};
}

}  // namespace ranktop::slurm
