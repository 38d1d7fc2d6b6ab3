#include "node/native/expression.hpp"

#include <vector>

#include "node/native/bytes.hpp"

namespace ranktop::native {
namespace {

constexpr int max_steps = 256;

// DW_OP_*
enum Operation : std::uint8_t {
    deref = 0x06,
    const1u = 0x08,
    const1s,
    const2u,
    const2s,
    const4u,
    const4s,
    const8u,
    const8s,
    constu,
    consts,
    dup,
    drop,
    over,
    pick,
    swap,
    bit_and = 0x1a,
    minus = 0x1c,
    mul = 0x1e,
    neg,
    bit_not,
    bit_or,
    plus,
    plus_uconst,
    shl,
    shr,
    shra,
    bit_xor,
    bra,
    eq,
    ge,
    gt,
    le,
    lt,
    ne,
    skip,
    lit0,
    lit31 = 0x4f,
    breg0 = 0x70,
    breg31 = 0x8f,
    bregx = 0x92,
    nop = 0x96,
};

std::optional<std::uint64_t> combine(std::uint8_t operation, std::uint64_t left, std::uint64_t right) {
    const auto signed_left = static_cast<std::int64_t>(left);
    const auto signed_right = static_cast<std::int64_t>(right);
    switch (operation) {
        case bit_and: return left & right;
        case bit_or: return left | right;
        case bit_xor: return left ^ right;
        case plus: return left + right;
        case minus: return left - right;
        case mul: return left * right;
        case shl: return right < 64 ? left << right : 0;
        case shr: return right < 64 ? left >> right : 0;
        case shra: return signed_left >> std::min<std::uint64_t>(right, 63);
        case eq: return left == right;
        case ne: return left != right;
        case ge: return signed_left >= signed_right;
        case gt: return signed_left > signed_right;
        case le: return signed_left <= signed_right;
        case lt: return signed_left < signed_right;
        default: return std::nullopt;
    }
}

class Machine {
public:
    Machine(const std::string& code, const target::Registers& registers, const ReadWord& read_word)
        : code_(Bytes::of_text(code)), registers_(registers), read_word_(read_word) {}

    std::optional<std::uint64_t> run(std::optional<std::uint64_t> first) {
        if (first) push(first);
        for (int steps = 0; code_.has_more(); ++steps) {
            if (steps == max_steps) return std::nullopt;
            step(code_.byte());
        }
        const auto result = pop();
        return code_ ? std::optional(result) : std::nullopt;
    }

private:
    void step(std::uint8_t operation) {
        if (operation >= lit0 && operation <= lit31) return push(operation - lit0);
        if (operation >= breg0 && operation <= breg31) return push_register(operation - breg0);
        switch (operation) {
            case nop: return;
            case bregx: return push_register(code_.uleb());
            case deref: return push(read_word_(pop()));
            case const1u: return push(code_.byte());
            case const1s: return push(code_.get<std::int8_t>());
            case const2u: return push(code_.get<std::uint16_t>());
            case const2s: return push(code_.get<std::int16_t>());
            case const4u: return push(code_.get<std::uint32_t>());
            case const4s: return push(code_.get<std::int32_t>());
            case const8u:
            case const8s: return push(code_.get<std::uint64_t>());
            case constu: return push(code_.uleb());
            case consts: return push(code_.sleb());
            case dup: return push(peek(0));
            case over: return push(peek(1));
            case pick: return push(peek(code_.byte()));
            case drop: pop(); return;
            case neg: return push(-pop());
            case bit_not: return push(~pop());
            case plus_uconst: return push(pop() + code_.uleb());
            case skip: return jump(true);
            case bra: return jump(pop() != 0);
            default: break;
        }
        const auto right = pop();
        const auto left = pop();
        if (operation != swap) return push(combine(operation, left, right));
        push(right);
        push(left);
    }

    void jump(bool taken) {
        const auto distance = code_.get<std::int16_t>();
        if (taken) code_.seek(code_.position() + distance);
    }

    void push_register(std::uint64_t number) {
        const auto value = registers_.get(number);
        const auto offset = code_.sleb();
        push(value ? std::optional(*value + offset) : std::nullopt);
    }

    void push(std::optional<std::uint64_t> value) {
        if (!value) code_.fail();
        stack_.push_back(value.value_or(0));
    }

    [[nodiscard]] std::optional<std::uint64_t> peek(std::size_t depth) const {
        return depth < stack_.size() ? std::optional(stack_[stack_.size() - 1 - depth]) : std::nullopt;
    }

    std::uint64_t pop() {
        if (stack_.empty()) push(std::nullopt);
        const auto top = stack_.back();
        stack_.pop_back();
        return top;
    }

    Cursor code_;
    const target::Registers& registers_;
    const ReadWord& read_word_;
    std::vector<std::uint64_t> stack_;
};

}  // namespace

std::optional<std::uint64_t> evaluate(const std::string& expression, const target::Registers& registers,
                                      const ReadWord& read_word, std::optional<std::uint64_t> first) {
    return Machine(expression, registers, read_word).run(first);
}

}  // namespace ranktop::native
