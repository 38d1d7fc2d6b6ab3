#include "node/native/unwind.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "node/native/call_paths.hpp"
#include "node/native/expression.hpp"

namespace ranktop::native {
namespace {

using Place = UnwindRule::Place;
using target::Registers;

constexpr std::size_t max_calls = 100'000;
constexpr int max_signal_frames = 64;
constexpr std::uint64_t max_function_size = 1 << 20;
// How far a call's arguments on the stack may lie below a function's fixed frame.
constexpr std::uint64_t max_argument_size = 256;
// How far before a call the code that pushes them is looked for.
constexpr std::uint64_t max_call_setup_size = 128;

/// Where a walk stands.
struct Position {
    Registers registers;
    bool is_caller = true;

    [[nodiscard]] Address pc() const { return registers.get(Registers::program_counter).value_or(0); }
    /// A return address may lie beyond the function that made the call.
    [[nodiscard]] Address instruction() const { return pc() - (is_caller ? 1 : 0); }
    [[nodiscard]] Address sp() const { return registers.get(Registers::stack_pointer).value_or(0); }

    [[nodiscard]] bool lacks_register_for(const UnwindRule& rule) const {
        return !registers.get(Registers::frame_pointer) || !registers.get(rule.row.base) ||
               (!is_caller && !registers.get(Registers::return_address));
    }
};

/// The bytes from the stack pointer up to the frame pointer, in a function whose frame has a fixed size.
std::optional<std::uint64_t> fixed_frame_size(const CodePlace& code, const UnwindRule& rule) {
    const auto function_size = rule.function_end - rule.function_start;
    if (rule.is_fragment || rule.row.expression || rule.row.base != Registers::frame_pointer ||
        function_size > max_function_size || rule.frame_pointer_set > code.address)
        return std::nullopt;
    const auto body =
        code.module->image().at(rule.frame_pointer_set).copy(0, rule.function_end - rule.frame_pointer_set);
    const auto locals = target::fixed_locals_size(body, code.address - rule.frame_pointer_set);
    if (!locals) return std::nullopt;
    std::uint64_t saved = 0;
    for (const auto& place : rule.row.places) {
        const auto depth = -static_cast<std::uint64_t>(place.value) - rule.row.offset;
        if (place.kind == Place::at_offset && depth <= Registers::count * sizeof(Address))
            saved = std::max(saved, depth);
    }
    return saved + *locals;
}

/// The most that the code which leads up to a call can have put below a fixed frame of this size.
std::uint64_t room_for_arguments(const CodePlace& code, const UnwindRule& rule, std::uint64_t frame_size) {
    const auto size = std::min(code.address - rule.frame_pointer_set, max_call_setup_size);
    const Address start = code.address - size;
    const auto taken = target::most_stack_taken(code.module->image().at(start).copy(0, size));
    // A prologue that probes in a loop takes more than its instructions add up to.
    return start == rule.frame_pointer_set && taken >= frame_size ? taken - frame_size : taken;
}

/// Whether this is a thread's first function, in a C library whose rules do not say so.
bool starts_thread(const CodePlace& code) {
    constexpr std::string_view names[] = {"_start", "clone", "__clone", "clone3", "__clone3"};
    return std::ranges::count(names, code.module->function_at(code.address)) != 0;
}

/// The rule for a frame. Arm's kernel has none, or a misleading one, for the code to which signal handlers
/// return.
std::shared_ptr<const UnwindRule> rule_for(const CodePlace& code, bool is_caller) {
    constexpr std::size_t signal_return_size = 8;
    auto rule = code.module->rule_at(code.address);
    if (rule && !rule->is_signal_frame) return rule;
    const auto offset = target::signal_registers_offset(
        code.module->image().at(code.address + (is_caller ? 1 : 0)).copy(0, signal_return_size));
    if (!offset) return rule;
    UnwindRule made{.row = {.base = Registers::stack_pointer, .offset = *offset}, .is_signal_frame = true};
    for (std::size_t i = 0; i < Registers::count; ++i)
        made.row.places[i] = {Place::at_offset, static_cast<std::int64_t>(i * sizeof(Address))};
    return std::make_shared<const UnwindRule>(std::move(made));
}

class Unwinder {
public:
    Unwinder(StackCopy& stack, AddressSpace& space) : stack_(stack), space_(space) {}

    /// Where a walk lacks its first step's rule or frame pointer, it tries the one way on that the code
    /// allows.
    Backtrace unwind(const Registers& registers) {
        Position position{registers, false};
        auto trace = walk(position);
        if (trace.gap.empty() || trace.calls.empty() || !trace.calls.back().code.module) return trace;
        Call& last = trace.calls.back();
        const auto rule = last.code.module->rule_at(last.code.address);
        std::optional<Position> caller;
        if (trace.needs_registers && rule)
            caller = recover_caller(position, last.code, *rule);
        else if (!rule && trace.calls.size() == 1)
            caller = caller_of_frameless(position);
        if (!caller) return trace;

        const AddressRange frame{position.sp(), caller->sp()};
        const auto rest = walk(*caller);
        if (!rest.gap.empty()) return trace;
        last.frame = frame;
        trace.calls.insert(trace.calls.end(), rest.calls.begin(), rest.calls.end());
        return {.calls = std::move(trace.calls)};
    }

private:
    /// Leaves `position` at the last frame.
    Backtrace walk(Position& position) {
        Backtrace trace;
        for (int signal_frames = 0; trace.calls.size() < max_calls && signal_frames < max_signal_frames;) {
            if (!add_call(position, trace)) return trace;
            if (!position.is_caller) ++signal_frames;
        }
        cut(trace, "the stack is too deep");
        return trace;
    }

    /// Adds the frame at `position` and moves on to its caller. False at the end, whole or not.
    bool add_call(Position& position, Backtrace& trace) {
        const auto code = space_.find(position.instruction());
        if (!code) return cut(trace, "the stack leads to no code");
        Call& call = trace.calls.emplace_back(*code, position.is_caller);
        call.registers_hash = target::hash_of_variables(position.registers, position.is_caller);
        if (!code->module) return cut(trace, "generated code has no unwind information");
        const auto rule = rule_for(*code, position.is_caller);
        if (!rule && code->module->image().entry_point_near(code->address)) return false;
        if (!rule)
            return cut(trace,
                       fmt::format("{} has no unwind information here", base_name(code->module->path())));
        if (rule->row.places[Registers::return_address].kind == Place::undefined) return false;
        call.is_fragment = rule->is_fragment;
        // A handler returns to the first instruction of this code, which called nothing.
        if (rule->is_signal_frame && std::exchange(call.is_caller, false)) ++call.code.address;

        const auto caller = step(position, *rule);
        if (!caller) {
            trace.needs_registers = position.lacks_register_for(*rule);
            return cut(trace, trace.needs_registers ? "only a stop would give the registers that lead to them"
                                                    : "the stack could not be read");
        }
        if (caller->pc() == 0) return !starts_thread(*code) && cut(trace, "a return address is zero");
        // Only a signal can change stacks, and only the innermost frame can be empty.
        if (!rule->is_signal_frame) {
            if (caller->sp() < position.sp() + (position.is_caller ? 1 : 0))
                return cut(trace, "the stack is corrupt");
            call.frame = {position.sp(), caller->sp()};
        }
        position = *caller;
        return true;
    }

    static bool cut(Backtrace& trace, std::string_view reason) {
        trace.gap = fmt::format("outer native frames are missing: {}", reason);
        return false;
    }

    std::optional<Position> step(const Position& position, const UnwindRule& rule) {
        const auto& registers = position.registers;
        auto frame = registers.get(rule.row.base);
        if (rule.row.expression)
            frame = evaluate(rule.expressions[*rule.row.expression], registers, read_word_, std::nullopt);
        else if (frame)
            *frame += rule.row.offset;
        if (!frame) return std::nullopt;

        Position caller{registers, !rule.is_signal_frame};
        caller.registers.set(Registers::stack_pointer, frame);
        caller.registers.set(Registers::program_counter, std::nullopt);
        for (std::size_t i = 0; i < Registers::count; ++i) {
            const Place& place = rule.row.places[i];
            if (place.kind != Place::unchanged)
                caller.registers.set(i, value_at(place, rule, registers, *frame));
        }
        // Where the return address has a register of its own, the call has overwritten the caller's value of
        // that.
        const auto address = caller.registers.get(rule.is_signal_frame ? Registers::program_counter
                                                                       : Registers::return_address);
        if (!address) return std::nullopt;
        if (!rule.is_signal_frame) caller.registers.set(Registers::return_address, std::nullopt);
        caller.registers.set(Registers::program_counter, *address & target::return_address_bits);
        return caller;
    }

    std::optional<std::uint64_t> value_at(const Place& place, const UnwindRule& rule,
                                          const Registers& registers, Address frame) {
        switch (place.kind) {
            case Place::at_offset: return stack_.word(frame + place.value);
            case Place::is_offset: return frame + place.value;
            case Place::in_register: return registers.get(place.value);
            case Place::is_expression:
                return evaluate(rule.expressions[place.value], registers, read_word_, frame);
            case Place::at_expression:
                return evaluate(rule.expressions[place.value], registers, read_word_, frame)
                    .and_then(read_word_);
            default: return std::nullopt;
        }
    }

    /// The call that would return to this address.
    std::optional<target::CallSite> call_before(Address pc) {
        const auto code = space_.find(pc - target::max_call_size);
        if (!code || !code->module) return std::nullopt;
        return target::call_before(code->module->image().at(code->address).copy(0, target::max_call_size),
                                   pc);
    }

    /// Whether the call that would return to `pc` can have led to this function.
    bool may_have_called(Address pc, Address function) {
        const auto site = call_before(pc);
        if (!site || !site->target) return site.has_value();
        const auto entry = space_.find(*site->target);
        if (!entry || !entry->module) return entry.has_value();
        return may_lead_to(*entry->module, entry->address, function - (*site->target - entry->address));
    }

    /// For stubs that have no rules, as glibc's `clone` has none around its system call.
    std::optional<Position> caller_of_frameless(const Position& position) {
        const auto pc = stack_.word(position.sp());
        if (!pc || !call_before(*pc)) return std::nullopt;
        Position caller{position.registers};
        caller.registers.set(Registers::program_counter, pc);
        caller.registers.set(Registers::stack_pointer, position.sp() + sizeof(Address));
        return caller;
    }

    /// Does without the frame pointer, which the kernel does not tell of a blocked thread. Searching the
    /// stack would find the stale frames in a function's own variables, so its code must say where those end.
    std::optional<Position> recover_caller(Position position, const CodePlace& code, const UnwindRule& rule) {
        const auto size = fixed_frame_size(code, rule);
        if (!size) return std::nullopt;
        const Address function = position.instruction() - (code.address - rule.function_start);
        const Address expected = (position.sp() + *size) & ~(target::stack_alignment - 1);
        const auto room = room_for_arguments(code, rule, *size);
        std::optional<Position> found;
        for (Address extra = 0; extra <= (found ? std::min(room, max_argument_size) : max_argument_size);
             extra += target::stack_alignment) {
            position.registers.set(Registers::frame_pointer, expected + extra);
            const auto caller = step(position, rule);
            if (!caller || !may_have_called(caller->pc(), function)) continue;
            // Either the lower one is stale, or the higher one is an outer frame.
            if (found) return std::nullopt;
            // Beyond the room it would be an outer frame, unless it names this very function.
            if (extra > room && call_before(caller->pc())->target != function) return std::nullopt;
            found = caller;
        }
        return found;
    }

    StackCopy& stack_;
    AddressSpace& space_;
    ReadWord read_word_ = [this](Address address) { return stack_.word(address); };
};

}  // namespace

std::string Call::function() const {
    return code.module ? code.module->function_at(code.address) : "";
}

Stack Call::frames() const {
    if (code.module) return code.module->frames_at(code.address, code.address + (is_caller ? 1 : 0));
    static const Stack generated({FrameRef({.kind = FrameKind::native, .function = "[generated code]"})});
    return generated;
}

Backtrace unwind(const Registers& registers, StackCopy& stack, AddressSpace& space) {
    if (!registers.get(Registers::program_counter))
        return {.gap = "no native frames: they can be read only in 64-bit processes"};
    return Unwinder(stack, space).unwind(registers);
}

}  // namespace ranktop::native
