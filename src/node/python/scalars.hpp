#pragma once

#include <optional>
#include <string>

#include "node/python/types.hpp"

namespace ranktop::python {

/// A value as Python would write it.
struct Written {
    std::string text;
    std::optional<double> number;  ///< For a finite int or float.
};

/// The shortest text that reads back as the same number, with a point or an exponent.
Written write_real(double value);
Written write_real(float value);

Written write_integer(std::int64_t value);

/// One of more than about 120 digits is given as its length in bits.
std::optional<Written> read_integer(const Objects& objects, Address integer);

std::optional<Written> read_complex(const Objects& objects, Address complex);

/// A `str`, `bytes` or `bytearray`: quoted and cut short if `reveal`, and otherwise only its length.
std::optional<Written> read_string(const Objects& objects, Address string, const Type& type, bool reveal);

}  // namespace ranktop::python
