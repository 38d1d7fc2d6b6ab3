#include "store/reader.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <map>

#include "base/fd.hpp"
#include "store/catalog.hpp"
#include "store/decoder.hpp"
#include "store/importer.hpp"
#include "store/start.hpp"

namespace ranktop::store {
namespace {

/// mpiptop keeps its file in a folder, and names the folder.
std::string file_in(const std::string& path) {
    for (const auto* name : {"/session.jsonl", "/events.jsonl"}) {
        if (::access((path + name).c_str(), F_OK) == 0) return path + name;
    }
    return path;
}

struct OpenFile {
    Fd fd;
    struct stat status{};
};

Result<OpenFile> open_file(const std::string& path) {
    // Without O_NONBLOCK, opening a named pipe would wait.
    auto fd = Fd::open(path, O_RDONLY | O_NONBLOCK);
    if (!fd) return fail_errno(path, fd.error().code);
    OpenFile file{.fd = std::move(*fd)};
    if (::fstat(file.fd.get(), &file.status) != 0) return fail_errno(path);
    if (S_ISDIR(file.status.st_mode))
        return fail(path + ": a folder, not a recording", "name the file in it");
    if (!S_ISREG(file.status.st_mode))
        return fail(path + ": not a regular file, so not a recording", "save the recording to a file first");
    return file;
}

Error about(const std::string& path, Error error) {
    error.cause = path + ": " + error.cause;
    return error;
}

/// Where reading has got to within a segment.
struct Cursor {
    Decoder decoder;
    std::uint64_t offset = 0;
    std::size_t first = 0;
    std::size_t next = 0;
    std::shared_ptr<const Snapshot> snapshot;  ///< Of the sample before `next`, if that was asked for.
};

}  // namespace

struct Reader::State {
    static Result<std::unique_ptr<State>> open(const std::string& path, Marker marker);
    Result<> update();
    void list_problems();
    std::optional<FrameReader::Fault> advance();

    std::string path;
    Marker marker;
    OpenFile file;
    Start start = Start::unwritten;
    std::optional<Importer> importer;
    std::optional<FrameReader> frames;
    Catalog catalog;
    std::optional<Cursor> cursor;

    struct Loss {
        std::size_t from;
        Error problem;
    };
    std::map<std::size_t, Loss> losses;  ///< Found while reading, by the first sample of their segment.
    std::vector<Error> problems;
};

Result<std::unique_ptr<Reader::State>> Reader::State::open(const std::string& path, Marker marker) {
    auto state = std::make_unique<State>();
    state->path = file_in(path);
    state->marker = std::move(marker);
    RANKTOP_LET(file, open_file(state->path));
    state->file = std::move(file);
    state->frames.emplace(state->file.fd.get()).set_size(state->file.status.st_size);
    const auto start = examine_start(*state->frames);
    if (!start) return std::unexpected(about(state->path, start.error()));
    state->start = *start;
    if (start == Start::other)
        state->frames.emplace(
            state->importer.emplace(state->file.fd.get(), state->path, state->marker).bytes());
    RANKTOP_TRY(state->update());
    return state;
}

Result<> Reader::State::update() {
    if (importer) {
        if (const auto done = importer->update(); !done) return std::unexpected(about(path, done.error()));
    }
    frames->set_size(importer ? importer->bytes().size() : file.status.st_size);
    catalog.update(*frames);
    list_problems();
    return {};
}

void Reader::State::list_problems() {
    problems = importer ? importer->problems() : std::vector<Error>();
    problems.insert(problems.end(), catalog.problems().begin(), catalog.problems().end());
    if (const auto& tail = catalog.tail()) problems.push_back(describe_fault(tail->fault, tail->offset));
    for (const auto& [segment, loss] : losses) problems.push_back(loss.problem);
    for (auto& problem : problems) problem = about(path, std::move(problem));
}

std::optional<FrameReader::Fault> Reader::State::advance() {
    using Fault = FrameReader::Fault;
    cursor->snapshot.reset();
    while (true) {
        const auto frame = frames->read(cursor->offset);
        if (!frame) return frame.error() == Fault::cut ? Fault::damaged : frame.error();
        const auto document = JsonDocument::parse(frame->line);
        if (!document) return Fault::damaged;
        const auto line = document->root();
        const auto type = type_of(line);
        const auto position = cursor->next - cursor->first;
        if (type == LineType::full || type == LineType::change) {
            const bool in_turn = type == LineType::full ? position == 0 && check_version(line)
                                                        : position > 0 && line["n"].natural() == position;
            if (!in_turn || !cursor->decoder.apply(line)) return Fault::damaged;
            ++cursor->next;
        }
        cursor->offset = frame->end;
        if (cursor->next - cursor->first > position) return std::nullopt;
    }
}

Reader::Reader(std::unique_ptr<State> state) : state_(std::move(state)) {}
Reader::Reader(Reader&&) noexcept = default;
Reader& Reader::operator=(Reader&&) noexcept = default;
Reader::~Reader() = default;

Result<Reader> Reader::open(const std::string& path, Marker marker) {
    RANKTOP_LET(state, State::open(path, std::move(marker)));
    return Reader(std::move(state));
}

const std::string& Reader::path() const {
    return state_->path;
}

std::span<const Moment> Reader::moments() const {
    return state_->catalog.moments();
}

bool Reader::ended() const {
    return state_->catalog.ended();
}

bool Reader::only_changes() const {
    return state_->importer && state_->importer->is_mpiptop();
}

const std::vector<Error>& Reader::problems() const {
    return state_->problems;
}

Result<std::shared_ptr<const Snapshot>> Reader::read(std::size_t index) {
    if (index >= moments().size()) return fail(path() + ": the recording has no such sample");
    const auto& segment = state_->catalog.segment_of(index);
    const auto lost = state_->losses.find(segment.first);
    if (lost != state_->losses.end() && lost->second.from <= index)
        return std::unexpected(about(path(), lost->second.problem));

    auto& cursor = state_->cursor;
    if (!cursor || cursor->first != segment.first || cursor->next > index + 1) {
        cursor.emplace();
        cursor->offset = segment.offset;
        cursor->first = cursor->next = segment.first;
    }
    while (cursor->next <= index) {
        const auto fault = state_->advance();
        if (!fault) continue;
        const auto problem = describe_fault(*fault, cursor->offset);
        state_->losses[segment.first] = {cursor->next, problem};
        state_->list_problems();
        cursor.reset();
        return std::unexpected(about(path(), problem));
    }
    if (!cursor->snapshot) cursor->snapshot = cursor->decoder.snapshot();
    return cursor->snapshot;
}

Result<std::size_t> Reader::nearest_readable(std::size_t index) {
    const auto asked = read(index);
    if (asked) return index;
    for (auto before = std::min(index, moments().size()); before-- > 0;) {
        if (read(before)) return before;
    }
    for (auto after = index + 1; after < moments().size(); ++after) {
        if (read(after)) return after;
    }
    return std::unexpected(asked.error());
}

Result<bool> Reader::refresh() {
    // NFS shows what another host has written only to those who open the file after that.
    RANKTOP_LET(now, open_file(path()));
    auto& known = state_->file.status;
    const bool same_file = now.status.st_ino == known.st_ino && now.status.st_dev == known.st_dev;
    const auto& tail = state_->catalog.tail();
    if (same_file && now.status.st_size == known.st_size && !tail) return false;

    const auto before = std::pair(moments().size(), ended());
    const auto sound_bytes = tail ? static_cast<off_t>(tail->offset) : known.st_size;
    if (same_file && now.status.st_size >= sound_bytes && state_->start != Start::unwritten) {
        known = now.status;
        RANKTOP_TRY(state_->update());
        return before != std::pair(moments().size(), ended());
    }
    RANKTOP_LET(state, State::open(path(), state_->marker));
    state_ = std::move(state);
    return before.first > 0 || !moments().empty();
}

}  // namespace ranktop::store
