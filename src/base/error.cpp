#include "base/error.hpp"

#include <array>
#include <cstring>

namespace ranktop {

std::string Error::text() const {
    return remedy.empty() ? cause : cause + "; " + remedy;
}

std::unexpected<Error> fail(std::string cause, std::string remedy) {
    return std::unexpected(Error{.cause = std::move(cause), .remedy = std::move(remedy)});
}

std::unexpected<Error> fail_errno(std::string_view subject, int code) {
    std::array<char, 128> buffer{};
    const char* reason = strerror_r(code, buffer.data(), buffer.size());
    return std::unexpected(Error{.cause = std::string(subject) + ": " + reason, .code = code});
}

}  // namespace ranktop
