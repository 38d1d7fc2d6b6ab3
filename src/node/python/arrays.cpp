#include "node/python/arrays.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "base/text.hpp"
#include "node/python/torch_dtypes.hpp"

namespace ranktop::python {
namespace {

constexpr std::size_t word = sizeof(Address);
constexpr std::size_t max_dimensions = 64;

using Shape = std::vector<std::int64_t>;

std::optional<Shape> read_shape(const Objects& objects, Address sizes, std::size_t count) {
    if (count > max_dimensions) return std::nullopt;
    Shape shape;
    for (std::size_t i = 0; i < count; ++i) {
        shape.push_back(objects.get<std::int64_t>(sizes + i * word).value_or(-1));
        if (shape.back() < 0) return std::nullopt;
    }
    return shape;
}

std::string write_shape(const Shape& shape) {
    std::vector<std::string> sizes;
    sizes.reserve(shape.size());
    for (const auto size : shape) sizes.push_back(std::to_string(size));
    return fmt::format("({}{})", join(sizes, ", "), shape.size() == 1 ? "," : "");
}

/// The name of the dtype whose scalars have this type.
std::string_view numpy_dtype(std::string_view type) {
    constexpr std::string_view package = "numpy.";
    if (!type.starts_with(package)) return {};
    type.remove_prefix(package.size());
    if (type.ends_with('_')) type.remove_suffix(1);
    if (type == "longlong") return "int64";
    return type == "ulonglong" ? "uint64" : type;
}

template <typename T>
std::optional<Written> read_number(const Objects& objects, Address place) {
    const auto value = objects.get<T>(place);
    if (!value) return std::nullopt;
    if constexpr (std::is_floating_point_v<T>)
        return write_real(*value);
    else
        return Written{std::to_string(*value), static_cast<double>(*value)};
}

std::optional<Written> read_half(const Objects& objects, Address place) {
    const auto bits = objects.get<std::uint16_t>(place);
    if (!bits) return std::nullopt;
    const int exponent = (*bits >> 10) & 0x1f;
    const int fraction = *bits & 0x3ff;
    const double sign = *bits >> 15 != 0 ? -1 : 1;
    if (exponent == 0x1f) return write_real(fraction == 0 ? sign * HUGE_VAL : std::nan(""));
    const double step = std::ldexp(1, std::max(exponent, 1) - 25);
    const double value = sign * step * (fraction + (exponent == 0 ? 0 : 0x400));
    // Just below a power of two, the steps are half as long.
    const double tolerance = step / (fraction == 0 ? 4 : 2);
    constexpr int max_digits = 5;
    for (int digits = 1; digits <= max_digits; ++digits) {
        const double rounded = std::stod(fmt::format("{:.{}g}", value, digits));
        if (std::abs(rounded - value) < tolerance) return write_real(rounded);
    }
    return write_real(value);
}

std::optional<Written> read_flag(const Objects& objects, Address place) {
    const auto flag = objects.get<std::uint8_t>(place);
    if (!flag) return std::nullopt;
    return Written{*flag != 0 ? "True" : "False"};
}

/// Empty unless it is a device that we know, with an index that it can have.
std::string torch_device(char type, char index) {
    constexpr auto names = std::to_array<std::pair<int, std::string_view>>(
        {{0, "cpu"}, {1, "cuda"}, {9, "xla"}, {12, "xpu"}, {14, "meta"}, {15, "hpu"}});
    const auto* const found = std::ranges::find(names, type, &std::pair<int, std::string_view>::first);
    if (found == names.end()) return {};
    const auto number = static_cast<std::int8_t>(index);
    const bool is_single = found->second == "cpu" || found->second == "meta";
    if (is_single) return number == -1 || number == 0 ? std::string(found->second) : "";
    return number < 0 ? "" : fmt::format("{}:{}", found->second, number);
}

/// An optional device has its flag last from PyTorch 2.2, and first before. Empty if it could be either.
std::string read_torch_device(const Objects& objects, Address place) {
    const auto bytes = objects.copy(place, 3).value_or(std::string(3, '\0'));
    auto newer = bytes[2] == 1 ? torch_device(bytes[0], bytes[1]) : "";
    auto older = bytes[0] == 1 ? torch_device(bytes[1], bytes[2]) : "";
    if (newer.empty()) return older;
    return older.empty() || older == newer ? newer : "";
}

/// Whether the C++ class of a `TensorImpl` is one that keeps its sizes in the usual place. The word before a
/// virtual table leads to the class's `type_info`, whose second word is its mangled name.
bool has_plain_sizes(target::PageCache& memory, Address implementation) {
    constexpr std::array classes{"N3c1010TensorImplE", "N2at16SparseTensorImplE", "N2at11QTensorImplE"};
    const Address name = memory.pointer(memory.pointer(memory.pointer(implementation) - word) + word);
    return std::ranges::any_of(classes, [&](const char* known) { return memory.holds_text(name, known); });
}

/// Where the tensor's `TensorImpl` has its sizes. Releases differ in what comes before, but they always
/// follow its pointer back to the Python object.
Address find_tensor_sizes(const Objects& objects, Address tensor) {
    constexpr std::size_t max_words_before = 16;
    constexpr Address ownership_bit = 1;
    const Address body = tensor + objects.layout().object_body;
    // Some releases put a flag before the pointer.
    for (const Address slot : {body, body + word}) {
        const Address implementation = objects.pointer(slot);
        if (!has_plain_sizes(objects.memory(), implementation)) continue;
        for (std::size_t i = 0; i < max_words_before; ++i) {
            const Address place = implementation + i * word;
            if ((objects.memory().pointer(place) & ~ownership_bit) == tensor) return place + word;
        }
    }
    return 0;
}

}  // namespace

std::optional<Written> read_numpy_scalar(const Objects& objects, Address scalar, const Type& type) {
    using Reader = std::optional<Written> (*)(const Objects&, Address);
    static constexpr auto readers = std::to_array<std::pair<std::string_view, Reader>>({
        {"bool", read_flag},
        {"int8", read_number<std::int8_t>},
        {"int16", read_number<std::int16_t>},
        {"int32", read_number<std::int32_t>},
        {"int64", read_number<std::int64_t>},
        {"uint8", read_number<std::uint8_t>},
        {"uint16", read_number<std::uint16_t>},
        {"uint32", read_number<std::uint32_t>},
        {"uint64", read_number<std::uint64_t>},
        {"float16", read_half},
        {"float32", read_number<float>},
        {"float64", read_number<double>},
    });
    for (const auto& [dtype, reader] : readers) {
        if (dtype == numpy_dtype(type.name)) return reader(objects, scalar + objects.layout().object_body);
    }
    return std::nullopt;
}

std::optional<Written> read_numpy_array(const Objects& objects, Types& types, Address array,
                                        const Type& type) {
    // These fields are in NumPy's ABI, and the same in 1 and 2.
    enum Field : std::size_t { rank_field = 1, sizes_field = 2, descriptor_field = 5 };
    const int body = objects.layout().object_body;
    const auto rank = objects.get<unsigned>(array + body + rank_field * word);
    const Address descriptor = objects.pointer(array + body + descriptor_field * word);
    if (!rank || types.of(objects, descriptor) == nullptr) return std::nullopt;
    const auto shape = read_shape(objects, objects.pointer(array + body + sizes_field * word), *rank);
    const Type* scalar = types.at(objects, objects.pointer(descriptor + body));
    if (!shape || scalar == nullptr) return std::nullopt;
    const auto dtype = numpy_dtype(scalar->name);
    return Written{fmt::format("{}(shape={}, dtype={})", type.name == type.base_name ? "ndarray" : type.name,
                               write_shape(*shape), dtype.empty() ? scalar->name : dtype)};
}

std::optional<Written> read_tensor(const Objects& objects, Address tensor, const Type& type) {
    // Other subclasses can answer for their shape and device in Python.
    if (type.name != "Tensor" && type.name != "Parameter") return std::nullopt;
    // In words from the rank. Up to five sizes and their strides stand in place, and more are pointed to.
    enum Field : std::size_t { sizes_field = 1, count_field = 12, dtype_field = 13 };
    constexpr std::size_t max_inline_rank = 5;

    const Address start = find_tensor_sizes(objects, tensor);
    const auto rank = objects.get<std::size_t>(start);
    const auto dtype = objects.get<std::uint16_t>(start + dtype_field * word);
    if (!rank || !dtype || *dtype >= torch_dtypes.size()) return std::nullopt;
    const Address sizes = start + sizes_field * word;
    const auto shape = read_shape(objects, *rank <= max_inline_rank ? sizes : objects.pointer(sizes), *rank);
    if (!shape) return std::nullopt;
    // This fails for an unknown layout, and for symbolic sizes.
    std::uint64_t count = 1;
    for (const auto size : *shape) count *= size;
    if (objects.get<std::uint64_t>(start + count_field * word) != count) return std::nullopt;

    const auto device = read_torch_device(objects, start + dtype_field * word + sizeof *dtype);
    return Written{fmt::format("{}(shape={}, dtype={}{}{})", type.name, write_shape(*shape),
                               torch_dtypes[*dtype], device.empty() ? "" : ", device=", device)};
}

}  // namespace ranktop::python
