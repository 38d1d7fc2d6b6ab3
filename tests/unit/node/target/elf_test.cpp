#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "node/fake_memory.hpp"
#include "node/target/elf_file.hpp"
#include "node/target/loaded_elf.hpp"

extern "C" {
int unexported_marker = 1;
}

namespace ranktop::target {
namespace {

constexpr Address base = FakeMemory::base;
constexpr std::array<std::string_view, 3> names{"unexported_marker", ".text", "no_such_name"};

class OwnProcess : public testing::Test {
protected:
    procfs::ProcessDir self = procfs::ProcessDir::open(::getpid()).value();
    ProcessMemory source{self};
    PageCache memory{source};
    LoadedElf program = LoadedElf::main_program(memory, self.read("auxv").value()).value();
};

TEST_F(OwnProcess, ExportsAreFoundWhereTheLinkerFindsThem) {
    const auto expected = std::bit_cast<Address>(::dlsym(RTLD_NEXT, "gnu_get_libc_version"));
    EXPECT_TRUE(program.any_library(memory, [&](const LoadedElf& library) {
        return library.find_export(memory, "gnu_get_libc_version") == expected;
    }));
    EXPECT_FALSE(program.any_library(
        memory, [&](const LoadedElf& library) { return library.find_export(memory, "no_such_name") != 0; }));
    EXPECT_EQ(program.find_export(memory, "getpid"), 0U) << "an import is no definition";
}

TEST_F(OwnProcess, StaticSymbolsAndSectionsComeFromTheFile) {
    const auto mapped = procfs::parse_mapped_programs(self.read("maps").value()).front();
    const auto found = ElfFileIndex(names).find(self, mapped);
    EXPECT_EQ(found[0] + program.bias(), std::bit_cast<Address>(&unexported_marker));
    EXPECT_NE(found[1], 0U);
    EXPECT_EQ(found[2], 0U);

    auto replaced = mapped;
    ++replaced.inode;
    EXPECT_EQ(ElfFileIndex(names).find(self, replaced), std::vector<Address>(3));
}

/// Garbage behind headers that are sound enough for a parser to go on.
FakeMemory corrupt_elf(unsigned seed) {
    FakeMemory memory;
    memory.scramble(seed, 3000);
    memory.put(base, Elf64_Ehdr{.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64},
                                .e_phoff = 64,
                                .e_shoff = 1024,
                                .e_phnum = 2,
                                .e_shnum = 40,
                                .e_shstrndx = static_cast<Elf64_Half>(seed % 50)});
    memory.put(base + 64, Elf64_Phdr{.p_type = PT_LOAD});
    memory.put(base + 120, Elf64_Phdr{.p_type = PT_DYNAMIC, .p_vaddr = 512});
    const std::array<Address, 4> tags{seed % 2 == 0 ? Address{DT_GNU_HASH} : DT_HASH, DT_SYMTAB, DT_STRTAB,
                                      DT_DEBUG};
    for (std::size_t i = 0; i < tags.size(); ++i) memory.put(base + 512 + i * sizeof(Elf64_Dyn), tags[i]);
    memory.put(base + 1024 + offsetof(Elf64_Shdr, sh_type), Elf64_Word{SHT_SYMTAB});
    memory.put(base + 1024 + offsetof(Elf64_Shdr, sh_link), Elf64_Word{1});
    return memory;
}

TEST(CorruptElf, InMemoryYieldsNothing) {
    EXPECT_TRUE(rc::check([](unsigned seed) {
        auto source = corrupt_elf(seed);
        PageCache memory(source);
        const auto elf = LoadedElf::at(memory, base);
        const auto exports = [&](const LoadedElf& file) {
            return file.find_export(memory, "_PyRuntime") != 0;
        };
        RC_ASSERT(elf && !exports(*elf) && !elf->any_library(memory, exports));
    }));
}

TEST(CorruptElf, InAFileYieldsNothing) {
    EXPECT_TRUE(rc::check([](unsigned seed, std::uint16_t size) {
        const auto bytes = corrupt_elf(seed).bytes;
        const Fd file(::memfd_create("elf", MFD_CLOEXEC));
        RC_ASSERT(::write(file.get(), bytes.data(), std::min<std::size_t>(size, bytes.size())) >= 0);
        RC_ASSERT(find_in_elf_file(file, names) == std::vector<Address>(3));
    }));
}

}  // namespace
}  // namespace ranktop::target
