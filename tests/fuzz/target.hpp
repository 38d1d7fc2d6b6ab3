#pragma once

#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "base/fd.hpp"

// Each file of targets/ defines one Target. libFuzzer drives one at a time, and the unit tests replay them
// all.
namespace ranktop::fuzz {

using Seeds = std::vector<std::string>;
using Random = std::minstd_rand;

/// One parser.
struct Part {
    std::string_view name;
    /// Whether the input was accepted. It aborts if a promise is broken.
    bool (*run)(std::string_view input);
    /// Inputs that it accepts.
    Seeds (*seeds)();
};

/// Puts an extreme number in place of one in the text, which changes of single bytes seldom do.
void change_a_number(std::string& input, Random& random);

struct Mutation {
    void (*change)(std::string& input, Random& random) = change_a_number;
    bool is_the_only_one = false;  ///< Otherwise it takes turns with libFuzzer's own.
};

/// Parsers that share a run of the fuzzer. The first byte of an input chooses among them.
struct Target {
    Target(std::string_view its_name, std::vector<Part> its_parts, Mutation its_mutation = {});

    /// Those that are linked into this program.
    static std::vector<const Target*>& all();

    std::string_view name;
    std::vector<Part> parts;
    Mutation mutation;
};

void require(bool holds, std::string_view promise);

/// For parsers that take a path.
class FileInMemory {
public:
    explicit FileInMemory(std::string_view bytes);

    void append(std::string_view bytes) const;
    [[nodiscard]] const Fd& fd() const { return file_; }
    [[nodiscard]] std::string path() const;

private:
    Fd file_;
};

/// As Windows saves ASCII text.
std::string as_utf16(std::string_view text);

}  // namespace ranktop::fuzz
