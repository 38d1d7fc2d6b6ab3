#include "view/text/time_text.hpp"

#include <array>
#include <ctime>

#include <fmt/core.h>

namespace ranktop {
namespace {

std::string formatted(WallClock::time_point time, const char* format) {
    const auto seconds = WallClock::to_time_t(time);
    std::tm parts{};
    ::localtime_r(&seconds, &parts);
    std::array<char, 64> text{};
    return {text.data(), std::strftime(text.data(), text.size(), format, &parts)};
}

}  // namespace

std::string clock_text(WallClock::time_point time) {
    return formatted(time, "%H:%M:%S");
}

std::string date_time_text(WallClock::time_point time) {
    return formatted(time, "%Y-%m-%d %H:%M:%S");
}

std::string file_name_time(WallClock::time_point time) {
    return formatted(time, "%Y%m%d-%H%M%S");
}

std::string iso_time(WallClock::time_point time) {
    const auto milliseconds = std::chrono::floor<std::chrono::milliseconds>(time.time_since_epoch()).count();
    return fmt::format("{}.{:03}{}", formatted(time, "%Y-%m-%dT%H:%M:%S"), milliseconds % 1000,
                       formatted(time, "%z").insert(3, ":"));
}

}  // namespace ranktop
