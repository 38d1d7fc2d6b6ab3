// Gives libFuzzer the one Target that is linked with this. With RANKTOP_WRITE_SEEDS=FOLDER, the program
// writes its seeds there and ends.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>

#include <fmt/core.h>

#include "target.hpp"

namespace {

using namespace ranktop::fuzz;

const Target& target() {
    return *Target::all().front();
}

void write_seeds(std::string_view folder) {
    char choice = 0;
    for (const auto& part : target().parts) {
        int count = 0;
        for (const auto& seed : part.seeds()) {
            std::ofstream file(fmt::format("{}/{}-{}", folder, part.name, count++));
            require((file << choice << seed).flush().good(), "the seeds can be written");
        }
        ++choice;
    }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" {

std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t room);

int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
    if (const char* folder = std::getenv("RANKTOP_WRITE_SEEDS")) {
        write_seeds(folder);
        std::exit(0);
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const auto& parts = target().parts;
    if (size > 0) parts[data[0] % parts.size()].run({reinterpret_cast<const char*>(data) + 1, size - 1});
    return 0;
}

std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t room, unsigned seed) {
    Random random(seed);
    const auto& mutation = target().mutation;
    if (size == 0 || (!mutation.is_the_only_one && random() % 3 != 0))
        return LLVMFuzzerMutate(data, size, room);
    std::string input(data + 1, size - 1);
    mutation.change(input, random);
    return 1 + input.copy(data + 1, room - 1);
}
}
// NOLINTEND(readability-identifier-naming)
