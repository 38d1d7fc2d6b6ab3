#pragma once

#include "node/python/scalars.hpp"

namespace ranktop::python {

struct Value {
    std::string type;
    Written written;
};

/// A short description of any object, at a bounded cost. Nothing if it, or a part of it that would be shown,
/// is not a live object. The text of strings and bytes appears only with `strings`.
std::optional<Value> read_value(const Objects& objects, Types& types, Address object, bool strings);

}  // namespace ranktop::python
