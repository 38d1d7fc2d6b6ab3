#include <algorithm>
#include <array>

#include "node/native/demangle.hpp"
#include "node/native/expression.hpp"
#include "node/native/module.hpp"
#include "node/native/scratch_folder.hpp"
#include "node/python/line_table.hpp"
#include "node/target/elf_file.hpp"
#include "target.hpp"

namespace ranktop::fuzz {
namespace {

using namespace native;
using namespace std::string_literals;

bool cpython(std::string_view table) {
    bool has_line = false;
    for (const int minor : {6, 10, 11}) {
        for (const int first_line : {1, INT32_MAX, INT32_MIN}) {
            for (const int offset : {-1, 0, 6, 200, INT32_MAX})
                has_line =
                    (python::line_at(minor, table, first_line, offset) > 1 && first_line == 1) || has_line;
        }
    }
    return has_line;
}

/// Whether any instruction has a line.
bool ask_about_code(const ElfImage& image, const ElfImage::Section& code) {
    Module module("cases.so", image, std::nullopt);
    const std::uint64_t size = std::min<std::uint64_t>(code.bytes.size(), 1 << 16);
    bool has_line = false;
    for (std::uint64_t step = 0; step < 12; ++step) {
        const Address address = code.address + (step * 7 % 12 * size / 12);
        const auto rule = module.rule_at(address);
        require(!rule || (rule->function_start <= address && address < rule->function_end),
                "a rule is its function's");
        const auto stack = module.frames_at(address, address);
        require(!stack.empty() && !stack.frames().front()->function.empty(), "every address has a name");
        has_line = has_line || stack.frames().front()->line;
    }
    return has_line;
}

bool dwarf(std::string_view file) {
    static constexpr auto names = std::to_array<std::string_view>({".PyRuntime", "main"});
    target::find_in_elf_file(FileInMemory(file).fd(), names);
    const auto bytes = Bytes::of_text(std::string(file));
    const auto image = ElfImage::of_file(bytes);
    if (!image) return false;
    require(image->build_id().size() <= file.size(), "a build id is in the file");
    const auto code = image->section(".text");
    if (const auto loaded = ElfImage::of_memory(bytes, 0)) ask_about_code(*loaded, code);
    return ask_about_code(*image, code);
}

Seeds libraries() {
    const ScratchFolder folder;
    Seeds seeds;
    for (const std::string options :
         {"-g", "-gdwarf-4 -Wl,--no-eh-frame-hdr,--hash-style=sysv", "-gdwarf64 -g -gz"}) {
        const auto path = folder.build("cases.so", "-O2 -shared -fPIC -Wl,-z,noseparate-code " + options);
        seeds.push_back(read_file(path, 1 << 24).value());
    }
    return seeds;
}

bool expression(std::string_view code) {
    target::Registers registers;
    registers.set(target::Registers::stack_pointer, 0x1000);
    registers.set(target::Registers::program_counter, 0x26);
    return evaluate(std::string(code), registers, [](Address address) { return ~address; }, 0).has_value();
}

bool symbol(std::string_view text) {
    const auto name = demangle(text);
    require(name.plain.size() <= std::max<std::size_t>(text.size() + 2, 4096), "a name is bounded");
    return name.plain != text;
}

bool machine_code(std::string_view code) {
    const auto call = target::call_before(code.substr(0, target::max_call_size), 0x1000);
    return target::fixed_locals_size(code, code.size() / 2) || call;
}

const Target line_tables{
    "line_tables",
    {{"dwarf", dwarf, libraries},
     {"cpython", cpython,
      [] {
          return Seeds{"\x00\x01\x06\x7f\xff\x00\x08\xfe"s,
                       "\x80\x00\xd8\x04\x05\xf0\x42\x01\x00\x01\x02\xe8\x02\xf8"s};
      }},
     {"expression", expression,
      [] { return Seeds{"\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22"s, "\x77\xa0\x01\x06"}; }},
     {"symbol", symbol,
      [] {
          return Seeds{"_ZZNK1A3runEvENKUliE_clEi", "_Z3maxIiET_S0_S0_.part.0", "__solver_MOD_step",
                       "_QMsolverPstep"};
      }},
     {"machine_code", machine_code, [] {
          return Seeds{"\x90\x90\xe8\x10\x00\x00\x00"s, "\x53\x48\x83\xec\x20\x90\x90\x90\x90\x90\x90\xc3"s};
      }}}};

}  // namespace
}  // namespace ranktop::fuzz
