#pragma once

// The causes of a missing rank from which a verdict draws conclusions. Recordings hold them as text, so
// their words are fixed.
namespace ranktop::absence {

inline constexpr const char* exited = "its process has exited";
inline constexpr const char* no_process = "it has no process: it has not started or has exited";
inline constexpr const char* launcher_works = "its launcher is at work, and has started no rank yet";

}  // namespace ranktop::absence
