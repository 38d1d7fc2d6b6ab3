#include "target.hpp"

#include <sys/mman.h>

#include <array>
#include <cstdio>
#include <cstdlib>

#include <fmt/core.h>

namespace ranktop::fuzz {

Target::Target(std::string_view its_name, std::vector<Part> its_parts, Mutation its_mutation)
    : name(its_name), parts(std::move(its_parts)), mutation(its_mutation) {
    all().push_back(this);
}

std::vector<const Target*>& Target::all() {
    static std::vector<const Target*> targets;
    return targets;
}

void change_a_number(std::string& input, Random& random) {
    static constexpr auto numbers = std::to_array<std::string_view>(
        {"0", "1", "2", "3", "-1", "65536", "4194303", "2147483647", "-2147483648", "4294967295", "1e308",
         "-1e308", "9223372036854775807", "-9223372036854775808", "18446744073709551615", "null"});
    constexpr std::string_view digits = "0123456789";
    const auto digit = input.find_first_of(digits, random() % (input.size() + 1));
    if (digit == std::string::npos) return;
    const auto start = input.find_last_not_of(digits, digit) + 1;
    input.replace(start, input.find_first_not_of(digits, start) - start, numbers[random() % numbers.size()]);
}

void require(bool holds, std::string_view promise) {
    if (holds) return;
    std::fputs(fmt::format("broken promise: {}\n", promise).c_str(), stderr);
    std::abort();
}

FileInMemory::FileInMemory(std::string_view bytes) : file_(::memfd_create("input", MFD_CLOEXEC)) {
    append(bytes);
}

void FileInMemory::append(std::string_view bytes) const {
    require(write_all(file_.get(), bytes).has_value(), "the input can be written to a file");
}

std::string FileInMemory::path() const {
    return fmt::format("/proc/self/fd/{}", file_.get());
}

std::string as_utf16(std::string_view text) {
    std::string bytes = "\xff\xfe";
    for (const char letter : text) bytes += {letter, '\0'};
    return bytes;
}

}  // namespace ranktop::fuzz
