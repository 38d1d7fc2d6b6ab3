#pragma once

#include <string>

#include "model/snapshot.hpp"
#include "model/verdict.hpp"

namespace ranktop {

/// `last` is the last of the looks that were judged.
std::string verdict_json(const Verdict& verdict, const Snapshot& last);

}  // namespace ranktop
