#include "slurm/saved_files.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/fd.hpp"
#include "base/text.hpp"
#include "base/typed_file.hpp"
#include "model/cluster_units.hpp"
#include "slurm/collector.hpp"
#include "slurm/json_records.hpp"
#include "slurm/text_reader.hpp"

namespace ranktop::slurm {
namespace {

using cluster::Time;

constexpr std::size_t chunk_bytes = std::size_t{256} << 10;
// Nothing is held, so this only ends an endless stream.
constexpr std::uint64_t max_file_bytes = std::uint64_t{8} << 30;
constexpr std::size_t max_utf16_megabytes = 256;

/// Short only at the end.
Result<> read_chunk(int descriptor, std::string& chunk) {
    chunk.resize(chunk_bytes);
    std::size_t filled = 0;
    while (filled < chunk.size()) {
        const auto count = ::read(descriptor, chunk.data() + filled, chunk.size() - filled);
        if (count < 0 && errno != EINTR) return fail_errno("cannot read it");
        if (count == 0) break;
        filled += std::max<ssize_t>(count, 0);
    }
    chunk.resize(filled);
    return {};
}

/// Where JSON begins, past any banner or prompt. Nothing if scontrol's text or a table comes first.
std::optional<std::size_t> start_of_json(std::string_view head) {
    for (const auto line : split_words(head, "\r\n")) {
        const auto content = trim(line);
        const bool is_list = content.starts_with('[') && trim(content.substr(1)).find_first_not_of("{]") != 0;
        if (content.starts_with('{') || is_list) return content.data() - head.data();
        if (content.starts_with("JobId=") || content.starts_with("NodeName=")) break;
    }
    return std::nullopt;
}

Result<> read_through(RecordReader& reader, std::string chunk, int descriptor) {
    for (std::uint64_t total = 0; !chunk.empty();) {
        total += chunk.size();
        if (total > max_file_bytes) return fail("it is larger than 8 GB", "check that it is Slurm's output");
        RANKTOP_TRY(reader.feed(chunk));
        chunk.clear();
        if (descriptor >= 0) RANKTOP_TRY(read_chunk(descriptor, chunk));
    }
    return reader.finish();
}

class Gatherer {
public:
    Result<> read(const std::string& path);
    cluster::Cluster finish();

private:
    Result<> read_content(std::string head, int descriptor);
    void stop_clocks(Time modified);

    Collector collector_;
    JsonRecordReader::Facts facts_;
    Time stated_ = 0;
    Time modified_ = 0;
};

Result<> Gatherer::read(const std::string& path) {
    RANKTOP_LET(file, path == "-" ? Fd(::dup(STDIN_FILENO)) : open_input(path));
    struct stat status{};
    const bool regular = ::fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode);

    std::string head;
    auto outcome = read_chunk(file.get(), head);
    if (outcome && regular && path != "-" && (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff"))) {
        RANKTOP_LET(text, read_typed_file(path, max_utf16_megabytes));
        outcome = read_content(std::move(text), -1);
    } else if (outcome) {
        outcome = read_content(std::move(head), file.get());
    }
    stop_clocks(regular ? status.st_mtime : cluster::wall_time());
    if (!outcome) outcome.error().cause.insert(0, (path == "-" ? "standard input" : path) + ": ");
    return outcome;
}

Result<> Gatherer::read_content(std::string head, int descriptor) {
    if (head.starts_with("\xef\xbb\xbf")) head.erase(0, 3);
    if (head.size() < chunk_bytes - 3 && trim(head).empty())
        return fail("it is empty", "the command that wrote it may have failed");
    if (std::string_view(head).substr(0, 256).contains('\0'))
        return fail("it is not text", "unpack it first, or convert it to UTF-8");
    const auto json = start_of_json(head);
    if (!json) {
        TextReader reader(collector_.sink());
        RANKTOP_TRY(read_through(reader, std::move(head), descriptor));
        facts_.lists_jobs = facts_.lists_jobs || reader.lists_jobs();
        return {};
    }
    JsonRecordReader reader(collector_.sink(), facts_, std::ranges::count(head.substr(0, *json), '\n') + 1);
    return read_through(reader, head.substr(*json), descriptor);
}

/// Gives the jobs of the file just read the time that they had used when it was written.
void Gatherer::stop_clocks(Time modified) {
    const auto stated = std::exchange(facts_.taken, 0);
    const auto starts = std::exchange(facts_.clock_starts, {});
    stated_ = std::max(stated_, stated);
    modified_ = std::max(modified_, modified);
    if (starts.empty()) return;
    for (auto& job : collector_.cluster().jobs) {
        const auto start = starts.find(job.id);
        if (job.used_seconds || start == starts.end()) continue;
        const auto used = std::max<Time>((stated > 0 ? stated : modified) - start->second, 0);
        // A file that was copied has a later time than its content.
        if (stated > 0 || used <= job.limit_seconds.value_or(used)) job.used_seconds = used;
    }
}

cluster::Cluster Gatherer::finish() {
    auto cluster = std::move(collector_.cluster());
    cluster.name = facts_.cluster;
    cluster.taken = stated_ > 0 ? stated_ : modified_;
    cluster.lists_jobs = cluster.lists_jobs || facts_.lists_jobs;
    if (!facts_.slurm_version.empty()) cluster.slurm_version = facts_.slurm_version;
    return cluster;
}

}  // namespace

Result<cluster::Cluster> read_saved_files(std::span<const std::string> paths) {
    Gatherer gatherer;
    for (const auto& path : paths) RANKTOP_TRY(gatherer.read(path));
    return gatherer.finish();
}

}  // namespace ranktop::slurm
