#include "cli/output.hpp"

#include <unistd.h>

#include <tuple>

#include "base/environment.hpp"
#include "base/signals.hpp"
#include "base/unicode.hpp"

namespace ranktop::cli {
namespace {

using namespace std::chrono_literals;

// The terminal writes ^C after the line.
constexpr std::size_t echoed_interrupt = 2;

void write_error_stream(std::string_view text) {
    std::ignore = write_all(STDERR_FILENO, text);
}

}  // namespace

Result<> print(std::string_view text) {
    // A pager may leave the pipe full. Agents exit by themselves when we die.
    const UnblockedSignals unblocked;
    const auto written = write_all(STDOUT_FILENO, text);
    if (!written) return fail_errno("cannot write the result", written.error().code);
    return {};
}

void report(const Error& error) {
    auto text = "ranktop: " + printable(error.cause) + '\n';
    if (!error.remedy.empty()) text += "         " + printable(error.remedy) + '\n';
    write_error_stream(text);
}

bool has_terminal() {
    return ::isatty(STDIN_FILENO) != 0 && ::isatty(STDOUT_FILENO) != 0 &&
           Environment::of_this_process().get("TERM") != "dumb";
}

ProgressLine::ProgressLine(EventLoop& loop, std::function<std::string()> describe)
    : loop_(loop), describe_(std::move(describe)) {
    if (::isatty(STDERR_FILENO) != 0) timer_ = loop_.at(Clock::now() + 400ms, [this] { draw(); });
}

ProgressLine::~ProgressLine() {
    if (drawn_ > 0) write_error_stream('\r' + std::string(drawn_ + echoed_interrupt, ' ') + '\r');
}

void ProgressLine::draw() {
    auto text = printable(describe_()).substr(0, 79 - echoed_interrupt);
    drawn_ = std::max(drawn_, text.size());
    text.resize(drawn_, ' ');
    write_error_stream('\r' + text);
    timer_ = loop_.at(Clock::now() + 200ms, [this] { draw(); });
}

}  // namespace ranktop::cli
