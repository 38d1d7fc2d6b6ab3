#!/usr/bin/env python3
"""Measures CPython's structures from each interpreter's own headers.

    generate_layouts.py PYTHON...          adds what is new to src/node/python/layouts.inc
    generate_layouts.py --check PYTHON...  fails if the table is wrong for one of them

The table has a column for each release at which a layout was seen to change.
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

TABLE = Path(__file__).resolve().parent.parent / "src/node/python/layouts.inc"
ABSENT = -1

Column = dict[str, int]

# For each field of Layout: the minor version from which a rule holds, and the rule. `Type:member` is
# an offset, None means that the field is gone, and anything else is a C expression.
FIELDS: dict[str, dict[int, str | None]] = {
    "runtime_interpreters": {7: "_PyRuntimeState:interpreters.head"},
    "runtime_gil": {7: "_PyRuntimeState:ceval.gil", 12: None},
    "interpreter_next": {6: "PyInterpreterState:next"},
    "interpreter_threads": {6: "PyInterpreterState:tstate_head", 11: "PyInterpreterState:threads.head"},
    "interpreter_modules": {6: "PyInterpreterState:modules", 12: "PyInterpreterState:imports.modules"},
    "interpreter_sys": {6: "PyInterpreterState:sysdict", 13: None},
    "interpreter_gil": {12: "PyInterpreterState:ceval.gil"},
    "interpreter_tasks": {14: "PyInterpreterState:asyncio_tasks_head"},
    "gil_locked": {7: "struct _gil_runtime_state:locked"},
    "gil_holder": {7: "struct _gil_runtime_state:last_holder"},
    "thread_next": {6: "PyThreadState:next"},
    "thread_interpreter": {6: "PyThreadState:interp"},
    "thread_frame": {6: "PyThreadState:frame", 11: "PyThreadState:cframe", 13: "PyThreadState:current_frame"},
    "thread_handle": {6: "PyThreadState:thread_id"},
    "thread_native_id": {11: "PyThreadState:native_thread_id"},
    "thread_attachment": {13: "IF_FREE_THREADED(offsetof(PyThreadState, state))"},
    "thread_tasks": {14: "_PyThreadStateImpl:asyncio_tasks_head"},
    "thread_handling": {7: "PyThreadState:exc_info"},
    "handling_value": {6: "PyThreadState:exc_value", 7: "_PyErr_StackItem:exc_value"},
    "exception_arguments": {6: "PyBaseExceptionObject:args"},
    "exception_traceback": {6: "PyBaseExceptionObject:traceback"},
    "traceback_next": {6: "PyTracebackObject:tb_next"},
    "traceback_frame": {6: "PyTracebackObject:tb_frame"},
    "traceback_instruction": {6: "PyTracebackObject:tb_lasti"},
    "frame_object_frame": {11: "struct _frame:f_frame"},
    "cframe_frame": {11: "_PyCFrame:current_frame", 13: None},
    "frame_previous": {6: "PyFrameObject:f_back", 11: "_PyInterpreterFrame:previous"},
    "frame_code": {
        6: "PyFrameObject:f_code",
        11: "_PyInterpreterFrame:f_code",
        13: "_PyInterpreterFrame:f_executable",
    },
    "frame_instruction": {
        6: "PyFrameObject:f_lasti",
        11: "_PyInterpreterFrame:prev_instr",
        13: "_PyInterpreterFrame:instr_ptr",
    },
    "frame_owner": {11: "_PyInterpreterFrame:owner"},
    "frame_is_entry": {11: "_PyInterpreterFrame:is_entry", 12: None},
    "frame_bytecode_copy": {14: "IF_FREE_THREADED(offsetof(_PyInterpreterFrame, tlbc_index))"},
    "frame_globals": {6: "PyFrameObject:f_globals", 11: "_PyInterpreterFrame:f_globals"},
    "frame_namespace": {6: "PyFrameObject:f_locals", 11: "_PyInterpreterFrame:f_locals"},
    "frame_slots": {6: "PyFrameObject:f_localsplus", 11: "_PyInterpreterFrame:localsplus"},
    "frame_stack_end": {6: "PyFrameObject:f_stacktop", 10: None, 14: "_PyInterpreterFrame:stackpointer"},
    "frame_stack_base": {10: "PyFrameObject:f_valuestack", 11: None},
    "frame_stack_depth": {10: "PyFrameObject:f_stackdepth", 11: "_PyInterpreterFrame:stacktop", 14: None},
    "frame_state": {10: "PyFrameObject:f_state", 11: None},
    "generator_frame": {6: "PyGenObject:gi_frame", 11: "PyGenObject:gi_iframe"},
    "generator_state": {11: "PyGenObject:gi_frame_state"},
    "state_created": {10: "FRAME_CREATED"},
    "state_executing": {10: "FRAME_EXECUTING"},
    "state_delegating": {13: "FRAME_SUSPENDED_YIELD_FROM"},
    "owner_generator": {11: "FRAME_OWNED_BY_GENERATOR"},
    "owner_entry": {12: "FRAME_OWNED_BY_CSTACK", 14: "FRAME_OWNED_BY_INTERPRETER"},
    "code_file": {6: "PyCodeObject:co_filename"},
    "code_name": {6: "PyCodeObject:co_name"},
    "code_qualified_name": {11: "PyCodeObject:co_qualname"},
    "code_line_table": {6: "PyCodeObject:co_lnotab", 10: "PyCodeObject:co_linetable"},
    "code_first_line": {6: "PyCodeObject:co_firstlineno"},
    "code_first_traceable": {11: "PyCodeObject:_co_firsttraceable"},
    "code_version": {12: "PyCodeObject:co_version"},
    "code_bytecode": {11: "PyCodeObject:co_code_adaptive"},
    "code_bytecode_copies": {14: "IF_FREE_THREADED(offsetof(PyCodeObject, co_tlbc))"},
    "copies_entries": {14: "IF_FREE_THREADED(offsetof(_PyCodeArray, entries))"},
    "code_instructions": {6: "PyCodeObject:co_code", 11: None},
    "code_flags": {6: "PyCodeObject:co_flags"},
    "code_arguments": {6: "PyCodeObject:co_argcount"},
    "code_keyword_arguments": {6: "PyCodeObject:co_kwonlyargcount"},
    "code_slot_names": {6: "PyCodeObject:co_varnames", 11: "PyCodeObject:co_localsplusnames"},
    "code_slot_kinds": {11: "PyCodeObject:co_localspluskinds"},
    "code_cell_names": {6: "PyCodeObject:co_cellvars", 11: None},
    "code_free_names": {6: "PyCodeObject:co_freevars", 11: None},
    "object_type": {6: "PyObject:ob_type"},
    "object_managed_dict": {11: "-3 * 8", 13: "MANAGED_DICT_OFFSET"},
    "object_local_count": {13: "IF_FREE_THREADED(offsetof(PyObject, ob_ref_local))"},
    "object_shared_count": {13: "IF_FREE_THREADED(offsetof(PyObject, ob_ref_shared))"},
    "object_body": {6: "sizeof(PyObject)"},
    "object_length": {6: "PyVarObject:ob_size"},
    "type_name": {6: "PyTypeObject:tp_name"},
    "type_flags": {6: "PyTypeObject:tp_flags"},
    "type_basic_size": {6: "PyTypeObject:tp_basicsize"},
    "type_item_size": {6: "PyTypeObject:tp_itemsize"},
    "type_dict_offset": {6: "PyTypeObject:tp_dictoffset"},
    "type_shared_keys": {11: "PyHeapTypeObject:ht_cached_keys"},
    "type_base": {6: "PyTypeObject:tp_base"},
    "type_dict": {6: "PyTypeObject:tp_dict"},
    "type_members": {6: "PyTypeObject:tp_members"},
    "cell_value": {6: "PyCellObject:ob_ref"},
    "weakref_object": {6: "PyWeakReference:wr_object"},
    "tuple_items": {6: "PyTupleObject:ob_item"},
    "list_items": {6: "PyListObject:ob_item"},
    "set_length": {6: "PySetObject:used"},
    "set_mask": {6: "PySetObject:mask"},
    "set_table": {6: "PySetObject:table"},
    "bytearray_data": {6: "PyByteArrayObject:ob_start"},
    "bytes_size": {6: "PyBytesObject:ob_base.ob_size"},
    "bytes_data": {6: "PyBytesObject:ob_sval"},
    "int_size": {6: "PyLongObject:ob_base.ob_size", 12: "PyLongObject:long_value.lv_tag"},
    "int_digits": {6: "PyLongObject:ob_digit", 12: "PyLongObject:long_value.ob_digit"},
    "str_length": {6: "PyASCIIObject:length"},
    "str_state": {6: "PyASCIIObject:state"},
    "str_kind_bit": {6: "STATE_BIT(kind)"},
    "str_compact_bit": {6: "STATE_BIT(compact)"},
    "str_ascii_bit": {6: "STATE_BIT(ascii)"},
    "str_ascii_data": {6: "sizeof(PyASCIIObject)"},
    "str_compact_data": {6: "sizeof(PyCompactUnicodeObject)"},
    "dict_length": {6: "PyDictObject:ma_used"},
    "dict_end": {6: "sizeof(PyDictObject)"},
    "dict_keys": {6: "PyDictObject:ma_keys"},
    "dict_values": {6: "PyDictObject:ma_values"},
    "values_items": {6: "0", 11: "PyDictValues:values"},
    "keys_size": {6: "struct old_keys:dk_size", 11: "PyDictKeysObject:dk_log2_index_bytes"},
    "keys_kind": {11: "PyDictKeysObject:dk_kind"},
    "keys_count": {6: "struct old_keys:dk_nentries", 11: "PyDictKeysObject:dk_nentries"},
    "keys_indices": {6: "sizeof(struct old_keys)", 11: "PyDictKeysObject:dk_indices"},
}

# Where _Py_DebugOffsets states a field, and from which minor version.
PUBLISHED: dict[str, tuple[int, str]] = {
    "runtime_interpreters": (13, "runtime_state.interpreters_head"),
    "interpreter_next": (13, "interpreter_state.next"),
    "interpreter_threads": (13, "interpreter_state.threads_head"),
    "interpreter_modules": (13, "interpreter_state.imports_modules"),
    "interpreter_gil": (13, "interpreter_state.ceval_gil"),
    "thread_next": (13, "thread_state.next"),
    "thread_interpreter": (13, "thread_state.interp"),
    "thread_frame": (13, "thread_state.current_frame"),
    "thread_handle": (13, "thread_state.thread_id"),
    "thread_native_id": (13, "thread_state.native_thread_id"),
    "frame_previous": (13, "interpreter_frame.previous"),
    "frame_code": (13, "interpreter_frame.executable"),
    "frame_instruction": (13, "interpreter_frame.instr_ptr"),
    "frame_owner": (13, "interpreter_frame.owner"),
    "code_file": (13, "code_object.filename"),
    "code_name": (13, "code_object.name"),
    "code_qualified_name": (13, "code_object.qualname"),
    "code_line_table": (13, "code_object.linetable"),
    "code_first_line": (13, "code_object.firstlineno"),
    "code_bytecode": (13, "code_object.co_code_adaptive"),
    "object_type": (13, "pyobject.ob_type"),
    "type_name": (13, "type_object.tp_name"),
    "type_flags": (13, "type_object.tp_flags"),
    "type_shared_keys": (15, "heap_type_object.ht_cached_keys"),
}

PROLOGUE = """
#define Py_BUILD_CORE 1
#define NDEBUG 1
#include <Python.h>
#include <frameobject.h>
#include <stddef.h>
#if PY_MINOR_VERSION == 7
#include <internal/pystate.h>
#elif PY_MINOR_VERSION >= 8
#include <internal/pycore_pystate.h>
#endif
#if PY_MINOR_VERSION >= 9
#include <internal/pycore_interp.h>
#endif
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_dict.h>
#include <internal/pycore_frame.h>
#include <internal/pycore_object.h>
#endif
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#include <internal/pycore_runtime.h>
#include <internal/pycore_tstate.h>
#endif
#ifdef Py_GIL_DISABLED
#define IF_FREE_THREADED(value) (value)
#else
#define IF_FREE_THREADED(value) -1
#endif
#define STATE_BIT(member) ({ \\
    PyASCIIObject s; unsigned bits; memset(&s, 0, sizeof s); s.state.member = 1; \\
    memcpy(&bits, &s.state, sizeof bits); __builtin_ctz(bits); })
/* No installed header declares the keys of a dict before 3.11. */
struct old_keys { Py_ssize_t dk_refcnt, dk_size; void *dk_lookup; Py_ssize_t dk_usable, dk_nentries; };
"""


def expressions(minor: int) -> dict[str, str]:
    """The C expression for each row of the table."""
    rows = {
        "FIELD(release": "PY_VERSION_HEX >> 8",
        "FIELD(free_threaded": "IF_FREE_THREADED(1) == 1",
    }
    for name, rules in FIELDS.items():
        rule = rules.get(max((since for since in rules if since <= minor), default=0)) or str(ABSENT)
        rows[f"FIELD({name}"] = f"offsetof({rule.replace(':', ', ')})" if ":" in rule else rule
    for name, (since, member) in PUBLISHED.items():
        rows[f"PUBLISHED({name}"] = f"offsetof(_Py_DebugOffsets, {member})" if minor >= since else str(ABSENT)
    return rows


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=120).stdout


def probe(include: str, minor: int, *flags: str) -> Column:
    rows = expressions(minor)
    prints = "".join(f'printf("%ld\\n", (long)({value}));\n' for value in rows.values())
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "probe.c"), Path(folder, "probe")
        source.write_text(f"{PROLOGUE}\nint main(void) {{\n{prints}}}\n")
        compiler = [os.environ.get("CC", "cc"), "-w", f"-I{include}", f"-I{include}/internal", *flags]
        output_of(*compiler, str(source), "-o", str(program))
        return dict(zip(rows, map(int, output_of(str(program)).split()), strict=True))


def measure(python: str) -> list[Column]:
    """The interpreter's layout and, from 3.13, that of a free-threaded build of the same release."""
    query = "import sys, sysconfig; print(sys.version_info[1], sysconfig.get_path('include'))"
    minor, include = output_of(python, "-c", query).strip().split(" ", 1)
    own = probe(include, int(minor))
    if int(minor) < 13 or own["FIELD(free_threaded"]:
        return [own]
    return [own, probe(include, int(minor), "-DPy_GIL_DISABLED=1")]


def family(column: Column) -> tuple[int, int]:
    return column["FIELD(release"] >> 8, column["FIELD(free_threaded"]


def title(column: Column) -> str:
    release = ".".join(map(str, column["FIELD(release"].to_bytes(3, "big")))
    return release + "t" * column["FIELD(free_threaded"]


def differences(column: Column, measured: Column) -> list[str]:
    """The rows in which `column` would mislead the reader. It looks up published offsets in the target."""
    ignored = {"FIELD(release"}
    ignored |= {f"FIELD({name}" for name in PUBLISHED if measured[f"PUBLISHED({name}"] != ABSENT}
    return [row for row in measured if row not in ignored and column.get(row) != measured[row]]


def column_for(columns: list[Column], measured: Column) -> Column:
    """The column that the reader picks: the last one not after the release, else the first of its family."""
    kin = [column for column in columns if family(column) == family(measured)]
    earlier = [column for column in kin if column["FIELD(release"] <= measured["FIELD(release"]]
    return (earlier[-1:] or kin or [{}])[0]


def merge(columns: list[Column], measured: list[Column]) -> list[Column]:
    complete = [column for column in columns if column.keys() == measured[0].keys()]
    by_release = {(family(column), column["FIELD(release"]): column for column in complete + measured}
    merged: list[Column] = []
    for _, column in sorted(by_release.items()):
        if differences(column_for(merged, column), column):
            merged.append(column)
    return merged


def parse(text: str) -> list[Column]:
    rows = {
        row: [int(cell, 0) for cell in cells.split(",")]
        for row, cells in re.findall(r"^(\w+\(\w+),(.*)\)$", text, re.MULTILINE)
    }
    return [dict(zip(rows, cells, strict=True)) for cells in zip(*rows.values(), strict=True)]


def render(columns: list[Column]) -> str:
    lines = [
        "// Generated from CPython's headers by scripts/generate_layouts.py. Do not edit.",
        "// FIELD gives a member of Layout; PUBLISHED, where _Py_DebugOffsets states it. -1: there is none.",
        "//".ljust(32) + "".join(f"{title(column):>8} " for column in columns).rstrip(),
    ]
    for row in columns[0]:
        style = "#8x" if row == "FIELD(release" else "8"
        lines.append(f"{row},".ljust(32) + ",".join(format(column[row], style) for column in columns) + ")")
    return "\n".join(lines) + "\n"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--check", action="store_true", help="compare, and write nothing")
    parser.add_argument("--table", type=Path, default=TABLE, help="the table to check or extend")
    parser.add_argument("pythons", nargs="+", metavar="PYTHON", help="an interpreter that has its headers")
    arguments = parser.parse_args()
    columns = parse(arguments.table.read_text()) if arguments.table.exists() else []
    measured = [column for python in arguments.pythons for column in measure(python)]
    if not arguments.check:
        arguments.table.write_text(render(merge(columns, measured)))
        return 0
    faults = [
        f"{title(column)}: {row}) should be {column[row]}"
        for column in measured
        for row in differences(column_for(columns, column), column)
    ]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
