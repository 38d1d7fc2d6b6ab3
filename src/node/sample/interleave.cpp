#include "node/sample/interleave.hpp"

#include <algorithm>
#include <ranges>

#include "base/text.hpp"

namespace ranktop::sample {
namespace {

using native::Backtrace;
using native::Call;
using Runs = std::span<const python::Trace::Run>;

/// For each run, the index of its native frame. One beyond the last stands for those that are missing.
using Hosts = std::vector<std::size_t>;

bool starts_with_any(std::string_view name, const std::vector<std::string_view>& prefixes) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

/// Functions that only pass a call on.
bool is_dispatch(std::string_view name) {
    static const auto prefixes = split_words(
        "_PyEval_Eval _PyEval_Vector PyEval_Eval PyEval_Call _TAIL_CALL_ PyObject_Call _PyObject_Call "
        "PyObject_Vectorcall _PyObject_Vectorcall _PyObject_FastCall _PyObject_MakeTpCall PyVectorcall_ "
        "_PyVectorcall_ PyCFunction_Call _PyCFunction_ _PyMethodDef_Raw _PyMethodDescr_ _PyFunction_ "
        "cfunction_ "
        "method_vectorcall method_call methoddescr_call call_function do_call_core fast_function "
        "function_call "
        "function_code_fastcall slot_tp_call wrapperdescr_ wrapper_call _Py_Vectorcall _Py_VectorCall "
        "_PyCall "
        "_Py_BuiltinCall _Py_CallBuiltin");
    return starts_with_any(name, prefixes);
}

/// Functions that say why Python code runs where the program did not call it.
bool explains_callee(std::string_view name) {
    static const auto prefixes = split_words(
        "Py_Finalize _Py_Finalize Py_EndInterpreter Py_Exit wait_for_thread_shutdown atexit_callfuncs "
        "gc_collect_main PyGC_Collect _PyGC_Collect slot_tp_finalize PyErr_CheckSignals _PyErr_CheckSignals");
    return starts_with_any(name, prefixes);
}

bool is_eval(const Call& call) {
    return call.function() == "_PyEval_EvalFrameDefault";
}

/// As opposed to a program that has the interpreter linked in beside code of its own.
bool holds_only_python(const native::Module& module) {
    const auto name = base_name(module.path());
    return name.contains("python") || name.contains(".so");
}

std::optional<Hosts> match_by_address(const Backtrace& native, Runs runs) {
    Hosts hosts;
    std::size_t next = 0;
    for (const auto& run : runs) {
        while (next < native.calls.size() && !native.calls[next].frame.contains(run.anchor)) ++next;
        if (run.anchor == 0 || (next == native.calls.size() && native.gap.empty())) return std::nullopt;
        hosts.push_back(next);
        next = std::min(next + 1, native.calls.size());
    }
    return hosts;
}

/// In a stripped file, the rarely run part of the eval function has no name. It has that function's frame.
Hosts eval_frames(const Backtrace& native, bool with_fragments) {
    const auto size_of = [](const Call& call) { return call.frame.end - call.frame.start; };
    const auto named = std::ranges::find_if(native.calls, is_eval);
    const auto is_part = [&](const Call& call) {
        if (!call.is_fragment || !call.function().empty()) return false;
        if (named == native.calls.end()) return holds_only_python(*call.code.module);
        return call.code.module == named->code.module && size_of(call) == size_of(*named);
    };
    Hosts evals;
    for (std::size_t i = 0; i < native.calls.size(); ++i) {
        if (is_eval(native.calls[i]) || (with_fragments && is_part(native.calls[i]))) evals.push_back(i);
    }
    return evals;
}

std::optional<Hosts> match_by_name(const Backtrace& native, Runs runs) {
    auto evals = eval_frames(native, false);
    if (evals.size() < runs.size()) evals = eval_frames(native, true);
    if (!native.gap.empty() && evals.size() < runs.size()) evals.resize(runs.size(), native.calls.size());
    // The innermost may not have its Python frame yet, or any more.
    if (evals.size() == runs.size() + 1) evals.erase(evals.begin());
    if (evals.size() != runs.size()) return std::nullopt;
    return evals;
}

void append(std::vector<FrameRef>& frames, std::span<const FrameRef> more) {
    frames.insert(frames.end(), more.begin(), more.end());
}

/// `is_below` is for what the innermost Python frame has called, where most of the interpreter is of
/// interest.
void append_telling(std::vector<FrameRef>& frames, const Call& call, const native::Module* interpreter,
                    bool is_below) {
    if (interpreter == nullptr || call.code.module.get() != interpreter) {
        if (!is_eval(call)) append(frames, call.frames().frames());
        return;
    }
    const auto name = call.function();
    const bool is_pythons =
        holds_only_python(*interpreter) || name.starts_with("Py") || name.starts_with("_Py");
    if (is_dispatch(name) || (!is_below && is_pythons && !explains_callee(name))) return;
    const auto stack = call.frames();
    for (const auto& frame : stack.frames()) {
        if (!is_dispatch(frame->function)) frames.push_back(frame);
    }
}

Stack merged(const Backtrace& native, const Stack& python, Runs runs, const Hosts& hosts) {
    const auto& calls = native.calls;
    const auto* interpreter = hosts.front() < calls.size() ? calls[hosts.front()].code.module.get() : nullptr;
    std::vector<FrameRef> frames;
    auto rest = python.frames();
    auto run = runs.size();
    for (auto index = calls.size() + 1; index-- > 0;) {
        const auto unplaced = run;
        for (; run > 0 && hosts[run - 1] == index; --run) {
            append(frames, rest.first(runs[run - 1].calls));
            rest = rest.subspan(runs[run - 1].calls);
        }
        if (run == unplaced && index < calls.size())
            append_telling(frames, calls[index], interpreter, run == 0);
    }
    return Stack(std::move(frames));
}

}  // namespace

Interleaved interleave(const Backtrace& native, const Stack& python, Runs runs) {
    auto hosts = runs.empty() ? std::nullopt : match_by_address(native, runs);
    if (!hosts && !runs.empty()) hosts = match_by_name(native, runs);
    if (hosts) return {merged(native, python, runs, *hosts), native.gap};

    std::vector<FrameRef> frames;
    append(frames, python.frames());
    for (const auto& call : std::views::reverse(native.calls)) append(frames, call.frames().frames());
    auto gap = native.gap;
    if (!runs.empty())
        gap = "the Python and native frames do not fit together, so the native stack follows in full";
    else if (gap.empty() && std::ranges::any_of(native.calls, is_eval))
        gap =
            "Python frames are missing: its Python is starting, is ending, or is of a kind that cannot be "
            "read";
    return {Stack(std::move(frames)), std::move(gap), runs.empty()};
}

}  // namespace ranktop::sample
