#include <algorithm>
#include <random>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "node/native/demangle.hpp"
#include "node/native/expression.hpp"
#include "node/native/module.hpp"
#include "node/native/scratch_folder.hpp"

namespace ranktop::native {
namespace {

using namespace std::string_literals;

TEST(Cursor, ReadsVariableLengthNumbers) {
    Cursor cursor(Bytes::of_text("\xe5\x8e\x26\xc0\xbb\x78\x7f\x80"));
    EXPECT_EQ(cursor.uleb(), 624485U);
    EXPECT_EQ(cursor.sleb(), -123456);
    EXPECT_EQ(cursor.sleb(), -1);
    EXPECT_TRUE(cursor);
    cursor.uleb();
    EXPECT_FALSE(cursor);
}

TEST(Cursor, GivesTheSameWordsWhereverItsWindowIs) {
    std::string text(100'000, '\0');
    // NOLINTNEXTLINE(bugprone-random-generator-seed): a test must repeat.
    std::ranges::generate(text, std::minstd_rand());
    const auto bytes = Bytes::of_text(text);
    EXPECT_TRUE(rc::check([&](const std::vector<std::uint16_t>& places) {
        Cursor cursor(bytes);
        for (const std::size_t place : places) {
            cursor.seek(place);
            const auto word = cursor.get<std::array<char, 8>>();
            RC_ASSERT(std::string(word.data(), word.size()) == text.substr(place, word.size()));
        }
    }));
}

TEST(Demangle, GivesPlainNames) {
    const std::vector<std::pair<std::string, std::string>> names{
        {"MPI_Barrier", "MPI_Barrier"},
        {"take_gil.isra.0.cold", "take_gil"},
        {"main._omp_fn.0", "main._omp_fn.0"},
        {"__solver_MOD_step", "solver::step"},
        {"solver_mp_step_", "solver::step"},
        {"_QMsolverPstep", "solver::step"},
        {"_ZN4c10d4Work4waitENSt6chrono8durationIlSt5ratioILl1ELl1000EEEE", "c10d::Work::wait"},
        {"_Z3maxIiET_S0_S0_.part.0", "max"},
        {"_Z4pickIiESt6vectorIT_SaIS1_EEv", "pick"},
        {"_ZN12_GLOBAL__N_14stepEv", "(anonymous namespace)::step"},
        {"_ZNK1A4nameB5cxx11Ev", "A::name"},
        {"_ZNK1AclEi", "A::operator()"},
        {"_ZN1AlsIiEEvT_", "A::operator<<"},
        {"_Znam", "operator new[]"},
        {"_ZNK1AcvbEv", "A::operator bool"},
        {"_ZN1AD2Ev", "A::~A"},
        {"_ZZNK1A3runEvENKUliE_clEi", "A::run::{lambda}::operator()"},
        {"_ZThn8_N1A3runEv", "A::run"},
        {"_Zbroken", "_Zbroken"}};
    for (const auto& [symbol, plain] : names) EXPECT_EQ(demangle(symbol).plain, plain) << symbol;
    EXPECT_EQ(demangle("_ZNK1A3runEi").signature, "A::run(int) const");
}

TEST(Demangle, ASignatureThatDoublesAtEachLevelStaysMangled) {
    // f(P<T, T>), where T is again such a pair.
    const auto symbol_of = [](std::size_t levels) {
        std::string symbol = "_Z1f1PI";
        for (std::size_t i = 1; i < levels; ++i) symbol += "S_I";
        symbol += "iiE";
        for (std::size_t i = 1; i < levels; ++i)
            symbol += "S"s + "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i - 1] + "_E";
        return symbol;
    };
    EXPECT_EQ(demangle(symbol_of(2)).signature, "f(P<P<int, int>, P<int, int> >)");
    EXPECT_EQ(demangle(symbol_of(12)).plain, "f");
    for (const std::size_t levels : {20, 36}) EXPECT_EQ(demangle(symbol_of(levels)).plain, symbol_of(levels));
}

TEST(Demangle, AnySymbolHasABoundedName) {
    EXPECT_TRUE(rc::check([] {
        const auto rest = *rc::gen::container<std::string>(rc::gen::elementOf("NZKIES_01Aivcl."s));
        const auto name = demangle("_Z" + rest).plain;
        RC_ASSERT(!name.empty() && name.size() <= 512);
    }));
}

std::optional<std::uint64_t> value_of(const std::string& expression, Address pc = 0) {
    target::Registers registers;
    registers.set(target::Registers::stack_pointer, 0x1000);
    registers.set(target::Registers::program_counter, pc);
    return evaluate(expression, registers, [](Address address) { return address + 1; }, std::nullopt);
}

TEST(Expression, FindsTheFrameOfALinkageStubAndOfASignal) {
    const auto stub = "\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22"s;
    EXPECT_EQ(value_of(stub, 0x26), 0x1008U);
    EXPECT_EQ(value_of(stub, 0x2b), 0x1010U);
    EXPECT_EQ(value_of("\x77\xa0\x01\x06"), 0x10a1U);
}

TEST(Expression, FailsOnALoopOrAnUnknownRegister) {
    EXPECT_FALSE(value_of("\x2f\xfd\xff"));
    EXPECT_FALSE(value_of("\x76\x00"s));
}

TEST(Expression, GarbageEndsAndDependsOnNothingElse) {
    EXPECT_TRUE(rc::check([](const std::string& code) {
        RC_ASSERT(value_of("\x31\x32" + code) == value_of("\x31\x32" + code));
    }));
}

/// What a file says of every few bytes of its code.
struct Answers {
    int rules = 0;
    int lines = 0;
    int names = 0;
};

Answers ask(const ElfImage& image, const ElfImage::Section& code) {
    Module module("cases", image, std::nullopt);
    Answers answers;
    for (Address address = code.address; address < code.address + code.bytes.size(); address += 37) {
        const auto rule = module.rule_at(address);
        const auto stack = module.frames_at(address, address);
        const Frame& frame = *stack.frames().front();
        EXPECT_TRUE(!rule || (rule->function_start <= address && address < rule->function_end));
        EXPECT_FALSE(frame.function.empty());
        answers.rules += rule ? 1 : 0;
        answers.lines += frame.line ? 1 : 0;
        answers.names += frame.offset ? 0 : 1;
    }
    return answers;
}

std::string compiled(const std::string& options) {
    return read_file(ScratchFolder().build("cases.so", "-O2 -shared -fPIC " + options), 1 << 24).value();
}

TEST(Module, ADamagedFileGivesSoundAnswersOrNone) {
    for (const std::string options : {"-g", "-gdwarf-4", "-g -gz", "-g -Wl,--no-eh-frame-hdr"}) {
        const auto file = compiled(options);
        const auto whole = ElfImage::of_file(Bytes::of_text(file)).value();
        const auto code = whole.section(".text");
        const auto answers = ask(whole, code);
        EXPECT_GT(std::min({answers.rules, answers.lines, answers.names}), 20) << options;
        EXPECT_TRUE(rc::check([&](unsigned seed, std::uint8_t count, bool is_cut) {
            std::mt19937 random(seed);
            auto damaged = file;
            for (int i = 0; i < count * 2; ++i) damaged[random() % file.size()] = static_cast<char>(random());
            if (is_cut && count % 4 == 0) damaged.resize(random() % file.size());
            if (const auto image = ElfImage::of_file(Bytes::of_text(damaged))) ask(*image, code);
        }));
    }
}

TEST(Module, NoAddressIsGivenToASymbolThatEndsBeforeIt) {
    const auto image = ElfImage::of_file(Bytes::of_text(compiled("-s"))).value();
    Module module("/lib/cases.so", image, std::nullopt);
    const auto code = image.section(".text");
    for (Address address = code.address; address < code.address + code.bytes.size(); ++address) {
        if (module.function_at(address).empty()) continue;
        const auto rule = module.rule_at(address);
        ASSERT_TRUE(rule) << address;
        EXPECT_EQ(module.function_at(rule->function_start), module.function_at(address));
    }
    EXPECT_EQ(module.frames_at(0x10, 0x11).frames().front()->function, "cases.so+0x11");
}

}  // namespace
}  // namespace ranktop::native
