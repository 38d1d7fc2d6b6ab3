#include "dist/interface/status.hpp"

#include <array>

#include "base/unicode.hpp"

namespace ranktop::dist {
namespace {

struct Texts {
    std::string error;
    std::array<std::string, 2> lent;
};

/// A thread's own objects are destroyed before the program's exit handlers run, and those may still call us.
Texts& texts() {
    thread_local Texts* current = nullptr;
    struct Owner {
        ~Owner() { delete std::exchange(current, nullptr); }
    };
    thread_local const Owner owner;
    if (current == nullptr) current = new Texts;
    return *current;
}

}  // namespace

ranktop_status refuse(ranktop_status status, const Error& error) {
    texts().error = printable(error.text());
    return status;
}

const char* lend(std::string text, int slot) {
    return (texts().lent.at(slot) = std::move(text)).c_str();
}

}  // namespace ranktop::dist

const char* ranktop_version() {
    return RANKTOP_VERSION;
}

const char* ranktop_error() {
    return ranktop::dist::texts().error.c_str();
}
