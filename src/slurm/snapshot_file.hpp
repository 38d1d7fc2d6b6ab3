#pragma once

#include <array>
#include <string>

#include "model/cluster_feed.hpp"

namespace ranktop::slurm {

/// What viewers share: the last attempt, and the last good cluster.
struct Bulletin {
    cluster::Attempt attempt;
    std::shared_ptr<const cluster::Cluster> cluster;
};

/// A line that names the layout and the site, then one zstd frame with a checksum.
Result<std::string> encode_bulletin(const Bulletin& bulletin, std::string_view site_key);
Result<Bulletin> decode_bulletin(std::string_view bytes, std::string_view site_key);

/// A bulletin's place in a folder that others may be able to write to.
class SnapshotFile {
public:
    SnapshotFile(std::string path, std::string site_key, std::vector<unsigned> trusted_owners)
        : path_(std::move(path)),
          site_key_(std::move(site_key)),
          trusted_owners_(std::move(trusted_owners)) {}

    /// Nothing if the file is missing, unchanged since the last call, or not to be believed.
    std::optional<Bulletin> read_if_changed();

    /// Readers see the old file or the new one, never a part.
    Result<> write(const Bulletin& bulletin, unsigned mode);

    [[nodiscard]] const std::string& path() const { return path_; }
    /// Why the file that is there is ignored. Empty if it is not.
    [[nodiscard]] const std::string& objection() const { return objection_; }

private:
    using Version = std::array<std::int64_t, 5>;

    std::string path_;
    std::string site_key_;
    std::vector<unsigned> trusted_owners_;
    Version seen_{};
    std::string objection_;
};

}  // namespace ranktop::slurm
