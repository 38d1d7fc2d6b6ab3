#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/probe_fact.hpp"

namespace ranktop {

inline constexpr std::string_view secret_mask = "***";

/// Whether a variable, an option or a parameter of this name is likely to hold a secret.
bool names_secret(std::string_view name);

/// Masks what looks like a secret: known kinds of token, private keys, the credentials of a URL, and the
/// value in `password=x`, `--token x` or `"secret": "x"`. Takes time in proportion to the text.
std::string mask_shapes(std::string_view text);

/// Masks all text in a report by name and by shape, and a named secret wherever else it stands. What is
/// masked gets a tag, which is equal for equal values under one `salt`.
void mask_secrets(Fact& facts, std::uint64_t salt);

}  // namespace ranktop
