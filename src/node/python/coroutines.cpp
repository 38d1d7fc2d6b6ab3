#include "node/python/coroutines.hpp"

#include "node/python/bindings.hpp"

namespace ranktop::python {
namespace {

using State = AwaitChain::State;

constexpr std::size_t word = sizeof(Address);
constexpr std::size_t max_links = 256;
constexpr int code_unit = 2;

constinit Key wrapped_key{"gen"};

Address frame_of(const Objects& objects, Address coroutine) {
    const Layout& layout = objects.layout();
    const Address place = coroutine + layout.generator_frame;
    return layout.generator_state == Layout::absent ? objects.pointer(place) : place;
}

std::optional<State> state_of(const Objects& objects, Address coroutine, Address frame) {
    const Layout& layout = objects.layout();
    if (frame == 0) return State::finished;
    if (layout.minor() < 10)
        return objects.pointer(frame + layout.frame_stack_end) == 0 ? State::running : State::suspended;
    const auto state = objects.get<std::int8_t>(layout.minor() == 10 ? frame + layout.frame_state
                                                                     : coroutine + layout.generator_state);
    if (!state || *state < layout.state_created) return std::nullopt;
    if (*state < layout.state_executing) return State::suspended;
    return *state == layout.state_executing ? State::running : State::finished;
}

/// Whether a suspended frame is in an `await` or a `yield from`, as opposed to a plain `yield` or its start.
bool is_delegating(const Objects& objects, Address coroutine, Address frame) {
    const Layout& layout = objects.layout();
    auto& memory = objects.memory();
    if (layout.minor() <= 10) {
        constexpr std::uint8_t yield_from = 72;
        const std::int64_t index = objects.get<int>(frame + layout.frame_instruction).value_or(-1);
        const Address code =
            memory.pointer(objects.pointer(frame + layout.frame_code) + layout.code_instructions);
        const Address next =
            code + layout.bytes_data + index * (layout.minor() == 10 ? code_unit : 1) + code_unit;
        return index >= 0 && memory.get<std::uint8_t>(next) == yield_from;
    }
    const Address instruction = objects.pointer(frame + layout.frame_instruction);
    const auto state = memory.get<std::int8_t>(coroutine + layout.generator_state);
    if (layout.minor() >= 13) return state >= layout.state_delegating;
    // The next instruction is a RESUME, whose argument says what it follows.
    constexpr std::uint8_t after_yield_from = 2;
    return state != layout.state_created &&
           memory.get<std::uint8_t>(instruction + code_unit + 1) >= after_yield_from;
}

/// What a delegating frame awaits is at the top of its stack, or from 3.15 just below.
Address awaited_by(const Objects& objects, Address frame) {
    const Layout& layout = objects.layout();
    Address end = 0;
    if (layout.frame_stack_end != Layout::absent) {
        end = objects.pointer(frame + layout.frame_stack_end);
    } else {
        const Address base = layout.frame_stack_base == Layout::absent
                                 ? frame + layout.frame_slots
                                 : objects.pointer(frame + layout.frame_stack_base);
        end = base + objects.get<unsigned>(frame + layout.frame_stack_depth).value_or(0) * word;
    }
    return referent(objects.pointer(end - (layout.minor() >= 15 ? 2 : 1) * word));
}

/// The coroutine that an object only stands for. Null if it is no such thing.
Address wrapped_by(const Objects& objects, Address object, const Type& type) {
    if (type.kind == Kind::coroutine_wrapper) return objects.pointer(object + objects.layout().object_body);
    // The debug mode of asyncio, up to 3.10.
    return type.name == "CoroWrapper" ? objects.attribute(object, wrapped_key) : 0;
}

}  // namespace

std::optional<AwaitChain> follow_awaits(const Objects& objects, Types& types, Address coroutine) {
    AwaitChain chain;
    for (std::size_t links = 0; links < max_links; ++links) {
        const Type* type = types.of(objects, coroutine);
        if (type == nullptr) return std::nullopt;
        if (const Address wrapped = wrapped_by(objects, coroutine, *type)) {
            coroutine = wrapped;
            continue;
        }
        if (type->kind != Kind::coroutine) return chain.frames.empty() ? AwaitChain{State::foreign} : chain;

        const Address frame = frame_of(objects, coroutine);
        const auto state = state_of(objects, coroutine, frame);
        if (!state) return std::nullopt;
        if (state != State::suspended) {
            // An exception thrown into a task runs the innermost coroutine while the outer ones lie still.
            const bool is_settled = chain.frames.empty() || state == State::running;
            return is_settled ? std::optional(AwaitChain{*state}) : std::nullopt;
        }
        chain.frames.push_back(frame);
        if (!is_delegating(objects, coroutine, frame)) return chain;
        coroutine = awaited_by(objects, frame);
    }
    chain.is_cut = true;
    return chain;
}

}  // namespace ranktop::python
