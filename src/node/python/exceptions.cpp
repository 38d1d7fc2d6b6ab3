#include "node/python/exceptions.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "node/python/values.hpp"

namespace ranktop::python {
namespace {

constexpr std::size_t max_message_size = 200;
constexpr std::size_t max_arguments = 3;
constexpr std::size_t max_traceback_depth = 200;
constexpr std::uint64_t exception_type_flag = 1UL << 30;

constinit Key sys_key{"sys"};
constinit Key last_value_key{"last_value"};

Address handled_by(const Objects& objects, Address thread) {
    const auto& layout = objects.layout();
    if (thread == 0) return 0;
    const Address record =
        layout.thread_handling == Layout::absent ? thread : objects.pointer(thread + layout.thread_handling);
    return objects.pointer(record + layout.handling_value);
}

/// Python keeps it in `sys.last_value` after printing it.
Address uncaught_in(const Objects& objects, const Runtime& runtime) {
    const Address interpreter = objects.pointer(runtime.interpreters);
    const Address modules = objects.pointer(interpreter + runtime.layout.interpreter_modules);
    return objects.attribute(objects.lookup(modules, sys_key), last_value_key);
}

std::string message_of(const Objects& objects, Types& types, Address exception) {
    const auto& layout = objects.layout();
    const Address arguments = objects.pointer(exception + layout.exception_arguments);
    if (!objects.has_type(arguments, "tuple")) return {};
    std::vector<std::string> parts;
    const auto count =
        std::min<std::size_t>(objects.pointer(arguments + layout.object_length), max_arguments);
    for (std::size_t i = 0; i < count; ++i) {
        const Address argument = objects.pointer(arguments + layout.tuple_items + i * sizeof(Address));
        if (const auto text = objects.text(argument, max_message_size))
            parts.push_back(text->substr(0, text->find('\n')));
        else if (const auto value = read_value(objects, types, argument, false))
            parts.push_back(value->written.text);
    }
    return join(parts, ", ");
}

/// Empty unless every entry can be read.
Trace traceback_of(const Objects& objects, const Runtime& runtime, Address exception) {
    const auto& layout = runtime.layout;
    Trace trace;
    for (Address entry = objects.pointer(exception + layout.exception_traceback); entry != 0;
         entry = objects.pointer(entry + layout.traceback_next)) {
        Address frame = objects.pointer(entry + layout.traceback_frame);
        if (layout.frame_object_frame != Layout::absent)
            frame = objects.pointer(frame + layout.frame_object_frame);
        if (trace.calls.size() == max_traceback_depth || !objects.has_type(entry, "traceback") ||
            !trace_frame(objects.memory(), runtime, frame, {}, trace))
            return {};
        trace.calls.back().offset = objects.get<int>(entry + layout.traceback_instruction).value_or(0);
    }
    std::ranges::reverse(trace.calls);
    return trace;
}

}  // namespace

std::optional<Exception> read_exception(target::Memory& memory, const Runtime& runtime, Address thread) {
    target::PageCache pages(memory);
    const Objects objects(pages, runtime.layout);
    Types types;
    const auto exception_type = [&](Address object) -> const Type* {
        const Type* type = types.of(objects, object);
        if (type == nullptr) return nullptr;
        return (objects.pointer(type->address + runtime.layout.type_flags) & exception_type_flag) != 0
                   ? type
                   : nullptr;
    };
    const bool uncaught = exception_type(handled_by(objects, thread)) == nullptr;
    const auto find = [&](const Objects& in) {
        return uncaught ? uncaught_in(in, runtime) : handled_by(in, thread);
    };
    const Address object = find(objects);
    const Type* type = exception_type(object);
    if (type == nullptr) return std::nullopt;

    Exception exception{type->name, message_of(objects, types, object),
                        traceback_of(objects, runtime, object), uncaught};
    target::PageCache again(memory);
    if (find(Objects(again, runtime.layout)) != object) return std::nullopt;
    return exception;
}

}  // namespace ranktop::python
