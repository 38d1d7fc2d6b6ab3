#include "cli/job/recorder.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include <fmt/core.h>

namespace ranktop::cli {
namespace {

constexpr int most_namesakes = 100;

bool is_folder(const std::string& path) {
    struct stat status{};
    return ::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

Result<store::Writer> open_in(const std::string& folder, const Snapshot& first,
                              const store::WriterOptions& options) {
    const auto stem = folder + (folder.empty() || folder.ends_with('/') ? "" : "/") + file_stem_of(first.job);
    auto writer = store::Writer::open(stem + ".jsonl.zst", first, options);
    for (int number = 2; !writer && writer.error().code == EEXIST && number <= most_namesakes; ++number)
        writer = store::Writer::open(fmt::format("{}-{}.jsonl.zst", stem, number), first, options);
    return writer;
}

}  // namespace

Extras extras_to_record(Extras asked) {
    asked.usage = true;
    asked.evidence = true;
    return asked;
}

std::string file_stem_of(const Job& job) {
    auto stem = "ranktop-" + job.id.substr(0, 64);
    std::ranges::replace_if(
        stem,
        [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '.' && letter != '_'; },
        '-');
    return stem;
}

Result<Recorder> Recorder::open(const std::string& path, const Snapshot& first,
                                std::optional<Duration> keep) {
    const store::WriterOptions options{.keep = keep};
    std::error_code told_by_opening;
    if (path.ends_with('/')) std::filesystem::create_directories(path, told_by_opening);
    RANKTOP_LET(writer, path.empty() || path.ends_with('/') || is_folder(path)
                            ? open_in(path, first, options)
                            : store::Writer::open(path, first, options));
    return Recorder(std::move(writer));
}

Result<> Recorder::append(const std::shared_ptr<const Snapshot>& snapshot) {
    if (snapshot->ended) return writer_.append(*snapshot, moment_);
    moment_ = tracker_.advance(snapshot);
    RANKTOP_TRY(writer_.append(*snapshot, moment_));
    ++samples_;
    return {};
}

}  // namespace ranktop::cli
