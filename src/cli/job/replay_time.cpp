#include "cli/job/replay_time.hpp"

#include <algorithm>
#include <cmath>
#include <ctime>

#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/flags/arguments.hpp"
#include "view/text/time_text.hpp"

namespace ranktop::cli {
namespace {

using namespace std::chrono_literals;
using Time = WallClock::time_point;

/// From this on, a number counts from 1970 and not from the start of the recording.
constexpr double least_epoch_seconds = 1e8;
constexpr double most_seconds = 7e9;

/// All the times that what was typed covers: `03:12` is a whole minute.
struct Span {
    Time first;
    Duration length{};
};

std::optional<Duration> parse_duration(std::string_view text) {
    const auto seconds = parse_seconds(trim(text));
    if (!seconds || std::isnan(*seconds) || *seconds > most_seconds) return std::nullopt;
    return std::chrono::round<std::chrono::milliseconds>(from_seconds(*seconds));
}

/// Takes a prefix of `text` in the notation of strptime, if it is there.
bool take(std::string& text, const char* format, std::tm& parts) {
    auto tried = parts;
    const char* rest = ::strptime(text.c_str(), format, &tried);
    if (rest == nullptr) return false;
    parts = tried;
    text.erase(0, rest - text.c_str());
    return true;
}

/// `03:12`, `03:12:45.5` or either after a date, perhaps with a zone. Without a date it is on the day of
/// `day`.
std::optional<Span> parse_clock(std::string text, Time day) {
    const auto seconds = WallClock::to_time_t(day);
    std::tm parts{};
    ::localtime_r(&seconds, &parts);
    parts.tm_sec = 0;
    if (!take(text, "%Y-%m-%dT", parts)) take(text, "%Y-%m-%d ", parts);
    if (!take(text, "%H:%M", parts) || parts.tm_year < 70 || parts.tm_year > 290) return std::nullopt;
    Duration length = take(text, ":%S", parts) ? 1s : 1min;
    Duration fraction{};
    if (text.starts_with('.') && length == 1s) {
        const auto end = text.find_first_not_of("0123456789", 1);
        fraction = parse_duration("0" + text.substr(0, end)).value_or(0s);
        length = {};
        text.erase(0, end);
    }
    const bool has_zone = take(text, "%z", parts);
    if (!text.empty()) return std::nullopt;
    parts.tm_isdst = -1;
    const auto ahead = parts.tm_gmtoff;
    const int typed_day = parts.tm_mday;
    const auto time = has_zone ? ::timegm(&parts) - ahead : std::mktime(&parts);
    if (parts.tm_mday != typed_day) return std::nullopt;  // The 31st of April has become the 1st of May.
    return Span{WallClock::from_time_t(time) + fraction, length};
}

std::optional<Span> parse_time(const std::string& text, Time start, Time end) {
    if (text.contains(':')) {
        // A recording may pass midnight. Of several days that have this time, it is the last. The day
        // in another zone may be tomorrow here, and a day can have 23 hours.
        for (const auto day : {end + 24h, end, end - 12h, end - 24h, end - 48h}) {
            const auto span = parse_clock(text, day);
            if (!span || (span->first <= end && span->first + span->length >= start)) return span;
        }
        return parse_clock(text, end);
    }
    const bool has_sign = text.starts_with('+') || text.starts_with('-');
    const auto amount = parse_duration(text.substr(has_sign ? 1 : 0));
    if (!amount) return std::nullopt;
    if (to_seconds(*amount) >= least_epoch_seconds) return Span{Time(*amount), text.contains('.') ? 0s : 1s};
    return Span{text.starts_with('-') ? end - *amount : start + *amount};
}

}  // namespace

Result<std::size_t> sample_at(Moments moments, std::string_view typed) {
    const std::string text(trim(typed));
    if (text == "start") return 0;
    if (text == "end") return moments.size() - 1;
    if (text == "hang") {
        const auto hangs = hangs_of(moments);
        if (hangs.empty()) return fail("--at: the recording shows no hang", "see 'ranktop summarize'");
        return std::ranges::max(hangs, {}, [](const Hang& hang) { return hang.last - hang.begin; }).judged;
    }
    const auto start = moments.front().time;
    const auto end = moments.back().time;
    const auto span = parse_time(text, start, end);
    if (!span) {
        return bad_usage(fmt::format("--at: '{}' is not a time", text),
                         "write it like 03:12:45, 2026-05-01T03:12, +90s from the start, -5m before the end, "
                         "or start, hang or end");
    }
    // The last sample holds for as long as the one before it did.
    const auto lasts = moments.size() > 1 ? end - moments[moments.size() - 2].time : Duration();
    if (span->first + span->length < start || span->first > end + std::max<Duration>(lasts, 1s)) {
        return fail(fmt::format("--at: {} is outside the recording", date_time_text(span->first)),
                    fmt::format("choose from {} to {}", date_time_text(start), date_time_text(end)));
    }
    // A second that was copied from a summary must give the sample taken within it.
    return moment_at(moments, span->first + (span->length > 0s ? 999ms : 0ms));
}

}  // namespace ranktop::cli
