#include "node/python/values.hpp"

#include <bit>
#include <cmath>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "node/fake_memory.hpp"
#include "node/python/arrays.hpp"
#include "node/python/bindings.hpp"
#include "node/python/coroutines.hpp"

namespace ranktop::python {
namespace {

constexpr Address base = FakeMemory::base;

/// One live object of a built-in type.
struct Specimen {
    static constexpr Address type = base + 0x1000, name = base + 0x1200, object = base + 0x2000;

    FakeMemory source;
    Layout layout;

    explicit Specimen(std::uint32_t minor, bool free_threaded = false)
        : layout(layout_for({3U << 24 | minor << 16, free_threaded}).value()) {}

    /// The type is its own metatype.
    void make(std::string_view type_name) {
        for (std::size_t i = 0; i <= type_name.size(); ++i)
            source.put(name + i, i < type_name.size() ? type_name[i] : '\0');
        source.put(type + layout.type_name, name);
        source.put(type + layout.type_flags, std::uint64_t{1} << 31 | 1 << 12);
        for (const Address at : {type, object}) source.put(at + layout.object_type, type);
        set_count(1);
    }

    void set_count(std::uint64_t count) {
        if (layout.free_threaded != 0)
            source.put(object + layout.object_local_count, static_cast<std::uint32_t>(count));
        else
            source.put(object, count);
    }

    std::optional<Value> read() {
        target::PageCache memory(source);
        Types types;
        return read_value(Objects(memory, layout), types, object, true);
    }
};

TEST(Values, AFreedObjectHasNone) {
    for (const bool free_threaded : {false, true}) {
        Specimen specimen(14, free_threaded);
        specimen.make("float");
        specimen.source.put(Specimen::object + specimen.layout.object_body, 2.5);
        EXPECT_EQ(specimen.read().value().written.text, "2.5");
        specimen.set_count(0);
        EXPECT_FALSE(specimen.read());
        specimen.set_count(0x7f12'0000'0000);
        EXPECT_FALSE(specimen.read());
    }
}

TEST(Values, TaggedSlots) {
    EXPECT_EQ(tagged_integer(1041 << 2 | 3), 1041);
    EXPECT_EQ(tagged_integer(~std::uint64_t{0}), -1);
    EXPECT_EQ(referent(1041 << 2 | 3), 0U);
    EXPECT_EQ(referent(base | 1), base);
    EXPECT_EQ(tagged_integer(base | 1), std::nullopt);
}

TEST(Values, AFloatReadsBackAsItself) {
    EXPECT_TRUE(rc::check([](std::uint64_t bits) {
        const auto value = std::bit_cast<double>(std::rotr(bits, 8));
        const auto written = write_real(value);
        RC_ASSERT(written.number.has_value() == std::isfinite(value));
        if (written.number) RC_ASSERT(std::strtod(written.text.c_str(), nullptr) == value);
    }));
}

/// A tensor of two rows of three floats, whose device has these bytes.
std::string tensor_text(std::array<char, 3> device, std::uint64_t count = 6) {
    constexpr Address implementation = base + 0x3000;
    Specimen specimen(12);
    specimen.source.put(Specimen::object + specimen.layout.object_body, implementation);
    constexpr Address table = base + 0x3800;
    specimen.source.put(implementation, table + 8);
    specimen.source.put(table, std::array{table, table + 16});
    specimen.source.put(table + 16, std::to_array("N3c1010TensorImplE"));
    specimen.source.put(implementation + 48, std::array<std::uint64_t, 4>{Specimen::object, 2, 2, 3});
    specimen.source.put(implementation + 152, std::array<std::uint64_t, 2>{count, 6});
    specimen.source.put(implementation + 162, device);
    target::PageCache memory(specimen.source);
    return read_tensor(Objects(memory, specimen.layout), Specimen::object, {.name = "Tensor"})
        .value_or(Written{})
        .text;
}

TEST(Values, ATensorsDeviceIsShownUnlessReleasesWouldReadItDifferently) {
    const std::string start = "Tensor(shape=(2, 3), dtype=float32";
    for (char index = 0; index < 8; ++index) {
        const auto expected = start + ", device=cuda:" + std::to_string(index) + ")";
        EXPECT_EQ(tensor_text({1, index, 1}), expected);
        EXPECT_EQ(tensor_text({1, 1, index}), expected);
    }
    EXPECT_EQ(tensor_text({1, 9, 1}), start + ")");
    EXPECT_EQ(tensor_text({1, 0, 1}, 7), "");
}

TEST(Values, GarbageOfEveryKindOnEveryVersionGivesBoundedResults) {
    constexpr std::array names{"int",           "float", "complex",   "range",
                               "str",           "bytes", "bytearray", "tuple",
                               "list",          "set",   "dict",      "collections.OrderedDict",
                               "numpy.ndarray", "type",  "coroutine", "coroutine_wrapper"};
    EXPECT_TRUE(rc::check([&](unsigned seed) {
        const std::uint32_t minor = 6 + seed % 10;
        Specimen specimen(minor, minor >= 13 && seed % 3 == 0);
        specimen.source.scramble(seed, 4000);
        specimen.source.put(Specimen::object + specimen.layout.object_body + seed % 7 * sizeof(Address),
                            Specimen::object);
        for (const std::string_view name : names) {
            specimen.make(name);
            RC_ASSERT(specimen.read().value_or(Value{}).written.text.size() < 2000U);
            target::PageCache memory(specimen.source);
            Types types;
            const auto chain = follow_awaits(Objects(memory, specimen.layout), types, Specimen::object);
            RC_ASSERT(chain.value_or(AwaitChain{}).frames.size() <= 256U);
            BindingFinder finder(memory, specimen.layout);
            RC_ASSERT(finder.in_frame(Specimen::object, base, 50).found.size() <= 50U);
            RC_ASSERT(finder.in_dict(Specimen::object, 50).found.size() <= 50U);
        }
    }));
}

}  // namespace
}  // namespace ranktop::python
