#pragma once

#include <functional>
#include <optional>
#include <string>

#include "node/target/processor.hpp"

namespace ranktop::native {

using ReadWord = std::function<std::optional<std::uint64_t>(target::Address)>;

/// Evaluates a DWARF expression of call-frame information, with `first` on its stack if given. Nothing if it
/// is malformed, runs too long, or needs a register or a word that is not known.
std::optional<std::uint64_t> evaluate(const std::string& expression, const target::Registers& registers,
                                      const ReadWord& read_word, std::optional<std::uint64_t> first);

}  // namespace ranktop::native
