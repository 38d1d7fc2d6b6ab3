#pragma once

#include "node/python/scalars.hpp"

namespace ranktop::python {

// Each gives nothing for an object that it does not know or that fails its checks.

/// A NumPy bool, integer or float of up to 64 bits.
std::optional<Written> read_numpy_scalar(const Objects& objects, Address scalar, const Type& type);

/// `ndarray(shape=(2, 3), dtype=float32)`.
std::optional<Written> read_numpy_array(const Objects& objects, Types& types, Address array,
                                        const Type& type);

/// `Tensor(shape=(2, 3), dtype=float32, device=cuda:0)`.
std::optional<Written> read_tensor(const Objects& objects, Address tensor, const Type& type);

}  // namespace ranktop::python
