#pragma once

#include <exception>
#include <string>

#include "base/error.hpp"
#include "dist/include/ranktop/ranktop.h"

// How the C interface reports.
namespace ranktop::dist {

/// Keeps the text for `ranktop_error`, and gives `status`.
ranktop_status refuse(ranktop_status status, const Error& error);

/// Keeps text until this thread's next call. A call that gives two texts uses both slots.
const char* lend(std::string text, int slot = 0);

/// No exception may reach a caller in C.
template <typename Body>
ranktop_status guarded(const Body& body) noexcept {
    try {
        return body();
    } catch (const std::exception& exception) {
        return refuse(RANKTOP_FAILED, {exception.what()});
    }
}

}  // namespace ranktop::dist
