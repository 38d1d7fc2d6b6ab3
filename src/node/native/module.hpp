#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "model/stack.hpp"
#include "node/native/call_frames.hpp"
#include "node/native/debug_info.hpp"
#include "node/native/symbol_table.hpp"

namespace ranktop::native {

/// A program or library, with all that has been learnt of it. Addresses are the file's own. Thread-safe.
class Module {
public:
    Module(std::string path, ElfImage image, std::optional<ElfImage> debug_file);

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] const ElfImage& image() const { return image_; }

    /// Null if there is none.
    std::shared_ptr<const UnwindRule> rule_at(Address address);

    /// The plain name of the function that covers the address, if any. It needs no DWARF, and so is cheap.
    std::string function_at(Address address);

    /// That function and the calls inlined at the address, outermost first. An unnamed function goes by the
    /// address that a debugger would show, which for a caller is one beyond.
    Stack frames_at(Address address, Address shown);

private:
    const std::string& symbol_at(Address address);
    [[nodiscard]] Frame frame_of(const std::string& symbol, SourcePlace place, Address shown) const;

    std::string path_;
    ElfImage image_;
    std::optional<ElfImage> debug_file_;

    std::mutex rules_mutex_;
    std::optional<CallFrames> call_frames_;
    std::unordered_map<Address, std::shared_ptr<const UnwindRule>> rules_;

    std::mutex names_mutex_;
    std::optional<SymbolTable> symbol_table_;
    std::optional<DebugInfo> debug_info_;
    std::unordered_map<Address, std::string> symbols_;
    std::unordered_map<Address, std::string> functions_;
    std::unordered_map<Address, Stack> frames_;  ///< By the sum of both addresses, which tells them apart.
};

}  // namespace ranktop::native
