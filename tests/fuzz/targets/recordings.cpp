#include <algorithm>

#include "analysis/judge.hpp"
#include "analysis/timeline/summary.hpp"
#include "base/json_writer.hpp"
#include "base/text.hpp"
#include "sample_job.hpp"
#include "store/packer.hpp"
#include "store/py_spy.hpp"
#include "store/reader.hpp"
#include "target.hpp"
#include "view/json/documents.hpp"
#include "view/json/summary_json.hpp"
#include "view/json/verdict_json.hpp"
#include "view/text/summary_text.hpp"
#include "view/text/verdict_text.hpp"
#include "view/whole_output.hpp"

namespace ranktop::fuzz {
namespace {

using namespace store;
using Snapshots = std::vector<std::shared_ptr<const Snapshot>>;

constexpr std::size_t most_samples_read = 8;

void require_json(const std::string& text) {
    require(JsonDocument::parse(text).has_value(), "what is printed as JSON is JSON");
}

void require_harmless(const std::string& text) {
    require(!text.contains('\x1b'), "no escape sequence reaches the terminal");
}

void judge_and_draw(const Snapshots& looks) {
    const TextStyle style{.width = 100};
    Summarizer summarizer;
    for (std::size_t index = 0; index < looks.size(); ++index) summarizer.add(index, *looks[index], {});
    const auto summary = summarizer.finish(3, false, [&](std::size_t index) { return looks.at(index); });
    const auto verdict = judge(looks);
    require_harmless(summary_text(summary, 3, style) + verdict_text(verdict, style) +
                     snapshot_text(*looks.back(), {.threads = true, .details = true}, style));
    require_json(summary_json(summary));
    require_json(verdict_json(verdict, *looks.back()));
    require_json(snapshot_json(*looks.back()));
}

/// The file grows while it is open, as during `record`.
Snapshots snapshots_in(std::string_view bytes) {
    const FileInMemory file(bytes.substr(0, bytes.size() * 3 / 4));
    auto reader = Reader::open(file.path());
    file.append(bytes.substr(bytes.size() * 3 / 4));
    if (!reader) reader = Reader::open(file.path());
    if (!reader || !reader->refresh()) return {};
    Snapshots snapshots;
    for (std::size_t index = 0; index < std::min(reader->moments().size(), most_samples_read); ++index) {
        if (const auto snapshot = reader->read(index)) snapshots.push_back(*snapshot);
    }
    require(reader->nearest_readable(reader->moments().size()) || snapshots.empty(),
            "a sound sample is found");
    return snapshots;
}

bool file(std::string_view bytes) {
    return !snapshots_in(bytes).empty();
}

/// The lines get sound frames, so that changes reach what is behind the checksums.
bool lines(std::string_view text) {
    static Compressor compressor;
    std::string bytes = compressor.frame_of(header_line()).value();
    for (const auto line : split_words(text, "\n")) bytes += compressor.frame_of(line).value_or("");
    const auto looks = snapshots_in(bytes);
    if (!looks.empty()) judge_and_draw(looks);
    return !looks.empty();
}

bool index(std::string_view line) {
    const auto parsed = parse_index(line);
    if (parsed) require(parse_index(index_line(*parsed))->moments == parsed->moments, "an index reads back");
    return parsed.has_value();
}

bool py_spy(std::string_view dump) {
    Process process{.pid = 41};
    PySpyParser().parse(dump, process);
    require(std::ranges::count(process.threads, true, &Thread::main) <= 1,
            "there is one main thread at most");
    return !process.threads.empty();
}

std::string recording(Trouble trouble, bool indexed) {
    Packer packer({"login", 1}, std::chrono::minutes(1));
    auto bytes = packer.header().value();
    for (int step = 0; step < 4; ++step) {
        const auto job = sample_job(step, trouble);
        bytes += packer.sample(job, {.time = job.taken_at, .ranks = 3}).value().bytes;
    }
    return indexed ? bytes + packer.end().value() : bytes;
}

std::string text_of(const std::string& bytes) {
    FrameReader frames(bytes);
    frames.set_size(bytes.size());
    std::string text;
    for (auto frame = frames.read(0); frame; frame = frames.read(frame->end)) text += frame->line;
    return text;
}

Seeds our_lines() {
    Seeds seeds;
    for (const auto trouble : {Trouble::everything, Trouble::lock, Trouble::message, Trouble::collective})
        seeds.push_back(text_of(recording(trouble, false)).substr(header_line().size()));
    return seeds;
}

constexpr std::string_view sample_dump =
    "Process 41: python a.py\nPython v3.11.2 (/usr/bin/python3.11)\n\nThread 0x7F3A (idle): \"loader\"\n"
    "    run (threading.py:953)\nThread 41 (active+gil): \"MainThread\"\n    step (a.py:7)\n    <module> "
    "(a.py)\n";

Seeds files() {
    std::string mpiptop =
        R"({"type": "metadata", "data": {"version": 1, "launcher": "slurm", "slurm_job_id": "12", "prte_pid": 7, )"
        R"("selector": {"display": "a.py"}, "ranks": [{"rank": 0, "host": "a"}, {"rank": 1, "host": "b"}]}})"
        "\n";
    for (const std::string time : {"1800000000.25", "1800000004"}) {
        mpiptop += R"({"type": "event", "data": {"t": )" + time +
                   R"(, "ranks": {"1": {"error": "No process"}, "0": {"pid": 41, "rss_kb": 2, "py_spy": )" +
                   std::string(JsonWriter().string(sample_dump).text()) + "}}}}\n";
    }
    const auto ours = recording(Trouble::message, true);
    return {ours,          recording(Trouble::lock, false),
            text_of(ours), Compressor().frame_of(text_of(ours)).value(),
            mpiptop,       as_utf16(mpiptop)};
}

Seeds indices() {
    const Moment moment{WallClock::time_point(std::chrono::seconds(1'800'000'000)), 3, 1, true,
                        Verdict::Kind::hung};
    return {index_line({.bytes = 900, .moments = {moment, moment}, .ended = true})};
}

const Target target{"recordings",
                    {{"lines", lines, our_lines},
                     {"file", file, files},
                     {"index", index, indices},
                     {"py_spy", py_spy, [] { return Seeds{std::string(sample_dump)}; }}}};

}  // namespace
}  // namespace ranktop::fuzz
