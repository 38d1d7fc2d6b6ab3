#include <sys/resource.h>
#include <sys/stat.h>

#include <random>

#include "base/base64.hpp"
#include "store/catalog.hpp"
#include "store/recordings.hpp"

namespace ranktop::store {
namespace {

using namespace std::chrono_literals;

/// Three runs of a recorder make three segments of four samples.
struct ThreeSegments {
    ThreeSegments() {
        for (auto first = snapshots.begin(); first != snapshots.end(); first += 4)
            std::ranges::copy(record(file, {first, first + 4}), std::back_inserter(sizes));
        bytes = file.bytes();
    }

    [[nodiscard]] int complete_within(std::size_t size) const {
        return static_cast<int>(std::ranges::upper_bound(sizes, size) - sizes.begin());
    }

    std::vector<Snapshot> snapshots = series(12);
    ScratchFile file;
    std::vector<std::uint64_t> sizes;
    std::string bytes;
};

TEST(Faults, ACutAtAnyByteKeepsEveryCompleteSample) {
    const ThreeSegments made;
    for (std::size_t size = 0; size <= made.bytes.size(); ++size) {
        made.file.put(made.bytes.substr(0, size));
        auto reader = Reader::open(made.file.path()).value();
        ASSERT_EQ(steps_in(reader, made.snapshots), steps(0, made.complete_within(size))) << size;
        if (std::ranges::binary_search(made.sizes, size + 1)) {
            EXPECT_TRUE(reader.problems().at(0).cause.contains("cut short"));
        }
    }
}

TEST(Faults, RecordingGoesOnAfterACutAtAnyByte) {
    const ThreeSegments made;
    for (std::size_t size = 0; size <= made.sizes[4]; size += size < 100 ? 3 : 13) {
        made.file.put(made.bytes.substr(0, size));
        record(made.file, {made.snapshots[10], made.snapshots[11]});
        auto reader = Reader::open(made.file.path()).value();
        ASSERT_EQ(steps_in(reader, made.snapshots), steps(10, 12, steps(0, made.complete_within(size))))
            << size;
        EXPECT_TRUE(reader.problems().empty()) << size;
    }
}

void expect_loss_within_a_segment(const ThreeSegments& made, std::size_t offset, const std::string& damaged) {
    made.file.put(damaged);
    auto reader = Reader::open(made.file.path()).value();
    const auto found = steps_in(reader, made.snapshots);
    const int hit = made.complete_within(offset);
    const auto least = steps((hit / 4 + 1) * 4, 12, steps(0, hit));
    EXPECT_TRUE(std::ranges::includes(found, least)) << offset;
    EXPECT_TRUE(found.size() == 12 || !reader.problems().empty()) << offset;
}

TEST(Faults, AFlippedBitCostsOnlyUpToTheNextFullSnapshot) {
    const ThreeSegments made;
    for (std::size_t offset = 0; offset < made.bytes.size(); ++offset) {
        auto damaged = made.bytes;
        damaged[offset] = static_cast<char>(damaged[offset] ^ (1 << (offset % 8)));
        expect_loss_within_a_segment(made, offset, damaged);
    }
}

TEST(Faults, SoDoBytesThatAreLostOrPutIn) {
    const ThreeSegments made;
    for (auto offset = made.sizes[0]; offset < made.bytes.size(); offset += 7) {
        expect_loss_within_a_segment(made, offset, std::string(made.bytes).erase(offset, 1));
        expect_loss_within_a_segment(made, offset, std::string(made.bytes).insert(offset, 5000, '\0'));
    }
    const auto whole_frame = made.sizes[5] - made.sizes[4];
    expect_loss_within_a_segment(made, made.sizes[4],
                                 std::string(made.bytes).erase(made.sizes[4], whole_frame));
}

TEST(Faults, DamageInALargeFileIsFoundWhenItIsRead) {
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): every run is to be the same.
    const auto snapshots = series(120, [&](int step) {
        auto snapshot = moving_job(step);
        std::string noise(40'000, '\0');
        std::ranges::generate(noise, [&] { return static_cast<char>(random()); });
        snapshot.problems = {{encode_base64(noise)}};
        return snapshot;
    });
    const ScratchFile file;
    const auto sizes = record(file, snapshots);
    ASSERT_GT(sizes.back(), Catalog::small_file_bytes);
    file.put(file.bytes().replace(sizes[59] + 100, 4, "oops"));

    auto reader = Reader::open(file.path()).value();
    EXPECT_EQ(reader.moments().size(), 120U);
    EXPECT_TRUE(reader.problems().empty());
    EXPECT_EQ(reader.nearest_readable(70), 59U);
    EXPECT_EQ(steps_in(reader, snapshots), steps(100, 120, steps(0, 60)));
    ASSERT_EQ(reader.problems().size(), 1U);
    EXPECT_TRUE(reader.problems()[0].cause.contains("damaged at byte " + std::to_string(sizes[59])));
}

TEST(Faults, AFrameThatClaimsATerabyteIsNotExpanded) {
    const auto claim =
        std::string(frame_magic) + std::string("\xe4\0\0\0\0\0\1\0\0", 9) + std::string(40, 'x');
    const ScratchFile file(frames_of({header_line()}) + claim);
    const auto reader = Reader::open(file.path()).value();
    EXPECT_TRUE(reader.moments().empty());
    EXPECT_TRUE(reader.problems().at(0).cause.contains("too large"));
}

TEST(Faults, OneFrameMayExpandVeryFarButNotFrameAfterFrame) {
    const auto dense = frames_of({std::string(std::size_t{10} << 20, ' ')});
    const auto bytes = dense + dense;
    FrameReader frames(bytes);
    frames.set_size(bytes.size());
    EXPECT_TRUE(frames.read(0));
    EXPECT_EQ(frames.read(dense.size()).error(), FrameReader::Fault::too_large);
    EXPECT_TRUE(frames.read(0));
}

TEST(Faults, AFullDiskLeavesASoundFileThatCanBeContinued) {
    const auto snapshots = series(30);
    const ScratchFile file;
    auto writer = Writer::open(file.path(), snapshots[0]).value();
    rlimit usual{};
    ::getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit tight{1500, usual.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &tight);
    int written = 0;
    Result<> outcome;
    while ((outcome = writer.append(snapshots.at(written), {}))) ++written;
    ::setrlimit(RLIMIT_FSIZE, &usual);
    EXPECT_EQ(outcome.error().code, EFBIG);
    EXPECT_GT(written, 2);

    ASSERT_TRUE(writer.append(snapshots[29], {}));
    auto reader = Reader::open(file.path()).value();
    EXPECT_EQ(steps_in(reader, snapshots), steps(29, 30, steps(0, written)));
    EXPECT_TRUE(reader.problems().empty());
}

TEST(Writer, LeavesAloneWhatIsNotARecordingOfThisJob) {
    const ThreeSegments made;
    auto other = moving_job(0);
    other.job.id = "78";
    for (const auto& bytes : {made.bytes, std::string("notes\n"), frames_of({"{}\n"}), header_line()}) {
        const ScratchFile file(bytes);
        EXPECT_EQ(Writer::open(file.path(), other).error().code, EEXIST);
        EXPECT_EQ(file.bytes(), bytes);
    }
}

TEST(Writer, AJobThatHasEndedIsContinuedOnlyByAStepOfItsSlurmJob) {
    for (const auto& [was, is, continues] :
         {std::tuple("", "", false), {"7.0", "7.1", true}, {"7.0", "70.0", false}}) {
        const ScratchFile file;
        auto snapshot = moving_job(0);
        snapshot.job.slurm_job = was;
        record(file, {snapshot, {.ended = true}});
        snapshot.job.slurm_job = is;
        EXPECT_EQ(Writer::open(file.path(), snapshot).has_value(), continues) << is;
    }
}

TEST(Writer, DoesNotShareAFile) {
    const ScratchFile file;
    auto writer = Writer::open(file.path(), moving_job(0)).value();
    ASSERT_TRUE(writer.append(moving_job(0), {}));
    EXPECT_TRUE(Writer::open(file.path(), moving_job(1)).error().cause.contains("is recording to it"));
    file.append("from another host");
    EXPECT_TRUE(writer.append(moving_job(1), {}).error().cause.contains("another process has changed"));
}

TEST(Writer, KeepsWhatWasAskedForAndLessThanTwiceThatWhileAReaderFollows) {
    const auto snapshots = series(150);
    const ScratchFile file;
    ::chmod(file.path().c_str(), 0640);
    auto writer = Writer::open(file.path(), snapshots[0], {.keep = 20s}).value();
    auto reader = Reader::open(file.path()).value();
    for (int step = 0; step < 150; ++step) {
        ASSERT_TRUE(writer.append(snapshots[step], {}));
        ASSERT_EQ(reader.refresh(), true);
        ASSERT_EQ(reader.refresh(), false);
        const auto found = steps_in(reader, snapshots);
        ASSERT_EQ(found, steps(found.front(), step + 1));
        EXPECT_GE(step - found.front(), std::min(step, 20));
        EXPECT_LT(step - found.front(), 40);
    }
    struct stat status{};
    ::stat(file.path().c_str(), &status);
    EXPECT_EQ(status.st_mode & ACCESSPERMS, 0640U);
}

TEST(Reader, FollowsAFileThatGrowsByAnyAmount) {
    const ThreeSegments made;
    const ScratchFile file;
    auto reader = Reader::open(file.path()).value();
    for (std::size_t size = 0; size < made.bytes.size(); size += 11) {
        file.append(made.bytes.substr(size, 11));
        ASSERT_TRUE(reader.refresh());
        ASSERT_EQ(std::ssize(reader.moments()), made.complete_within(size + 11));
    }
    EXPECT_EQ(steps_in(reader, made.snapshots), steps(0, 12));
    EXPECT_TRUE(reader.problems().empty());
}

}  // namespace
}  // namespace ranktop::store
