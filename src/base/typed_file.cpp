#include "base/typed_file.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/unicode.hpp"

namespace ranktop {
namespace {

constexpr int wait_for_writer_ms = 2000;

/// A writer may be there and have nothing to say yet. tee() tells so without taking a byte.
bool gets_a_writer(const Fd& pipe) {
    pollfd wanted{.fd = pipe.get(), .events = POLLIN};
    std::array<int, 2> ends{};
    if (::poll(&wanted, 1, wait_for_writer_ms) > 0 || ::pipe2(ends.data(), O_CLOEXEC) != 0) return true;
    const Fd unread(ends[0]);
    const Fd copy(ends[1]);
    return ::tee(pipe.get(), copy.get(), 1, SPLICE_F_NONBLOCK) != 0;
}

std::unexpected<Error> unreadable(const std::string& path, int code) {
    return fail("cannot read " + fail_errno(path, code).error().cause, "check the path");
}

bool is_plain(char byte) {
    return static_cast<unsigned char>(byte) < 0x80 && byte != 0x1a;
}

void append_plainly(std::string& text, char32_t character) {
    const bool invisible = character == 0xfeff || character == 0x200b || character == 0x1a;
    const bool space = character == 0xa0 || character == 0x202f || character == 0x3000;
    if (!invisible) append_utf8(text, space ? U' ' : character);
}

std::string decode(std::string_view bytes) {
    std::string text;
    const bool little_endian = bytes.starts_with("\xff\xfe");
    if (little_endian || bytes.starts_with("\xfe\xff")) {
        for (; bytes.size() >= 2; bytes.remove_prefix(2)) {
            const auto low = static_cast<unsigned char>(bytes[little_endian ? 0 : 1]);
            const auto high = static_cast<unsigned char>(bytes[little_endian ? 1 : 0]);
            append_plainly(text, high << 8 | low);
        }
        return text;
    }
    while (!bytes.empty()) {
        const auto as_latin1 = static_cast<unsigned char>(bytes.front());
        append_plainly(text, take_utf8(bytes).value_or(as_latin1));
    }
    return text;
}

}  // namespace

Result<Fd> open_input(const std::string& path) {
    auto file = Fd::open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (!file) return unreadable(path, file.error().code);
    struct stat status{};
    if (::fstat(file->get(), &status) == 0 && S_ISFIFO(status.st_mode) && !gets_a_writer(*file))
        return fail(path + " is a named pipe that nothing writes to",
                    "start its writer first, or name a file");
    ::fcntl(file->get(), F_SETFL, 0);
    return file;
}

Result<std::string> read_typed_file(const std::string& path, std::size_t most_megabytes) {
    RANKTOP_LET(file, open_input(path));
    struct stat status{};
    // A device is a terminal at best, and may be endless.
    if (::fstat(file.get(), &status) == 0 && S_ISCHR(status.st_mode)) most_megabytes = 1;
    const auto limit = most_megabytes << 20;
    auto bytes =
        std::cmp_greater(status.st_size, limit) ? fail_errno(path, EFBIG) : read_all(file.get(), limit);
    if (bytes) return std::ranges::all_of(*bytes, is_plain) ? std::move(*bytes) : decode(*bytes);
    if (bytes.error().code != EFBIG) return unreadable(path, bytes.error().code);
    return fail(fmt::format("{} is larger than {} MB", path, most_megabytes),
                "check that it is the right file");
}

std::vector<TypedLine> typed_lines(std::string_view text) {
    std::vector<TypedLine> lines;
    for (int number = 1; !text.empty(); ++number) {
        const auto line = text.substr(0, text.find_first_of("\r\n"));
        text.remove_prefix(line.size());
        text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
        const auto content = trim(line.substr(0, line.find('#')));
        if (!content.empty()) lines.push_back({number, content});
    }
    return lines;
}

}  // namespace ranktop
