#pragma once

#include "node/native/module.hpp"

namespace ranktop::native {

/// Whether a call of `entry` can end up in the function that starts at `function`, by way of linkage stubs
/// and tail calls. Both are in the module's own addresses, though the function may lie outside it. Bytes are
/// searched rather than instructions, so it errs towards yes.
bool may_lead_to(Module& module, Address entry, Address function);

}  // namespace ranktop::native
