#include "node/python/trace.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "node/fake_memory.hpp"
#include "node/python/frame_table.hpp"

namespace ranktop::python {
namespace {

constexpr Address base = FakeMemory::base;

/// An interpreter with one thread, which is two calls deep in a function `f`.
struct Image {
    static constexpr Address interpreter = base + 0x2000, thread = base + 0x100, cframe = base + 0x200;
    static constexpr Address inner = base + 0x300, outer = base + 0x400, entry = base + 0x500;
    static constexpr Address code = base + 0x600, type = base + 0x800, name = base + 0xa00;

    static constexpr Address gil = base + 0xb00;

    FakeMemory source;
    Runtime runtime;

    explicit Image(std::uint32_t minor, bool free_threaded = false)
        : runtime{.layout = layout_for({3U << 24 | minor << 16, free_threaded}).value(),
                  .interpreters = base} {
        const Layout& layout = runtime.layout;
        source.put(base, interpreter);
        runtime.gil = gil;
        if (layout.interpreter_gil != Layout::absent) source.put(interpreter + layout.interpreter_gil, gil);
        source.put(interpreter + layout.interpreter_threads, thread);
        source.put(thread + layout.thread_interpreter, interpreter);
        source.put(thread + layout.thread_frame, layout.cframe_frame == Layout::absent ? inner : cframe);
        if (layout.cframe_frame != Layout::absent) source.put(cframe + layout.cframe_frame, inner);
        for (const Address frame : {inner, outer}) {
            source.put(frame + layout.frame_code, code);
            if (minor >= 11) source.put(frame + layout.frame_instruction, code + layout.code_bytecode);
        }
        source.put(inner + layout.frame_previous, outer);
        if (minor == 11) source.put(outer + layout.frame_is_entry, true);
        if (minor >= 12) {
            source.put(outer + layout.frame_previous, entry);
            source.put(entry + layout.frame_owner, static_cast<char>(layout.owner_entry));
        }
        // One type serves for both the code and its name.
        source.put(type + layout.type_name, type + 0x180);
        source.put(type + 0x180, std::to_array("code"));
        source.put(type + layout.type_flags, 1 << 28);
        for (const Address object : {code, name}) source.put(object + layout.object_type, type);
        for (const int field : {layout.code_name, layout.code_file}) source.put(code + field, name);
        source.put(name + layout.str_length, 1);
        source.put(name + layout.str_state,
                   1 << layout.str_kind_bit | 1 << layout.str_compact_bit | 1 << layout.str_ascii_bit);
        source.put(name + layout.str_ascii_data, 'f');
    }

    Trace trace(const CodeObjects& known = {}) {
        target::PageCache memory(source);
        return trace_thread(memory, runtime, list_threads(memory, runtime).states, known);
    }
};

class EveryVersion : public testing::TestWithParam<std::uint32_t> {};
INSTANTIATE_TEST_SUITE_P(Trace, EveryVersion, testing::Range(6U, 16U));

TEST_P(EveryVersion, ASoundChainIsWholeAndItsWitnessesNoticeAReturn) {
    Image image(GetParam());
    const auto trace = image.trace();
    EXPECT_EQ(trace.calls.size(), 2U);
    EXPECT_EQ(trace.gap, "");
    EXPECT_TRUE(target::hold_steady(image.source, trace.witnesses, 1));
    image.source.put(Image::outer + image.runtime.layout.frame_instruction, char{42});
    EXPECT_FALSE(target::hold_steady(image.source, trace.witnesses, 1));
}

TEST_P(EveryVersion, ALoopIsLabelled) {
    Image image(GetParam());
    image.source.put(Image::outer + image.runtime.layout.frame_previous, Image::inner);
    EXPECT_EQ(image.trace().calls.size(), 2U);
    EXPECT_TRUE(image.trace().gap.contains("loop"));
}

TEST_P(EveryVersion, AWildPointerLeavesALabelledPart) {
    Image image(GetParam());
    image.source.put(Image::inner + image.runtime.layout.frame_previous, base * 7);
    EXPECT_EQ(image.trace().calls.size(), 1U);
    EXPECT_TRUE(image.trace().gap.contains("could not be read"));
}

TEST_P(EveryVersion, ALoopOfThreadsEnds) {
    Image image(GetParam());
    image.source.put(Image::thread + image.runtime.layout.thread_next, Image::thread);
    target::PageCache memory(image.source);
    const auto list = list_threads(memory, image.runtime);
    EXPECT_EQ(list.states.size(), 1U);
    EXPECT_FALSE(list.whole);
}

TEST_P(EveryVersion, NewCodeAtTheSameAddressesIsReadAfresh) {
    Image image(GetParam());
    const Layout& layout = image.runtime.layout;
    if (layout.code_version != Layout::absent) image.source.put(Image::code + layout.code_version, 1);
    const auto known = image.trace().codes;
    if (layout.code_version != Layout::absent) image.source.put(Image::code + layout.code_version, 2);
    image.source.put(Image::name + layout.str_ascii_data, 'g');
    EXPECT_EQ(image.trace(known).codes.at(Image::code).code->name, "g");
}

TEST(Trace, EqualCodeInTwoProcessesSharesItsFrames) {
    FrameTable table;
    auto first = Image(12).trace();
    auto second = Image(12).trace();
    EXPECT_EQ(&*table.stack_of(first).frames()[0], &*table.stack_of(second).frames()[0]);
}

TEST(Trace, CorruptMemoryGivesBoundedResults) {
    EXPECT_TRUE(rc::check([](unsigned seed, std::uint16_t damage) {
        for (std::uint32_t minor = 6; minor <= 15; ++minor) {
            Image image(minor, minor >= 13 && seed % 2 == 0);
            image.source.scramble(seed, damage % (seed % 3 == 0 ? 4000 : 300));
            auto trace = image.trace();
            RC_ASSERT(FrameTable().stack_of(trace).frames().size() == trace.calls.size());
            RC_ASSERT(trace.calls.size() <= image.source.bytes.size());
            RC_ASSERT(target::hold_steady(image.source, trace.witnesses, 1) || damage != 0);
            target::PageCache memory(image.source);
            RC_ASSERT(read_thread_names(memory, image.runtime.layout, Image::interpreter).empty());
        }
    }));
}

}  // namespace
}  // namespace ranktop::python
