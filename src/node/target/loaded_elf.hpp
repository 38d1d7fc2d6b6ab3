#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "node/target/page_cache.hpp"

namespace ranktop::target {

/// A 64-bit program or library as loaded in a target. It is read from memory alone, so it does not matter
/// whether the file is stripped, deleted or inside a container.
class LoadedElf {
public:
    /// The main program, given the bytes of /proc/PID/auxv.
    static std::optional<LoadedElf> main_program(PageCache& memory, std::string_view auxv);

    /// The file whose first byte is mapped at `start`.
    static std::optional<LoadedElf> at(PageCache& memory, Address start);

    /// What is added to an address in the file to give the one in memory.
    [[nodiscard]] Address bias() const { return bias_; }

    /// The address of a symbol that it defines and exports. Null if there is none.
    [[nodiscard]] Address find_export(PageCache& memory, std::string_view name) const;

    /// For the main program: offers the libraries that the dynamic linker lists, in order of loading, until
    /// one is accepted.
    bool any_library(PageCache& memory, const std::function<bool(const LoadedElf&)>& accept) const;

private:
    LoadedElf(Address bias, Address dynamic) : bias_(bias), dynamic_(dynamic) {}
    [[nodiscard]] Address table(PageCache& memory, std::int64_t tag) const;
    [[nodiscard]] Address definition(PageCache& memory, std::uint32_t index, std::string_view name) const;
    [[nodiscard]] Address find_by_gnu_hash(PageCache& memory, Address hashes, std::string_view name) const;
    [[nodiscard]] Address find_by_elf_hash(PageCache& memory, Address hashes, std::string_view name) const;

    Address bias_;
    Address dynamic_;
};

}  // namespace ranktop::target
