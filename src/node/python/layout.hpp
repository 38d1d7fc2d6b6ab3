#pragma once

#include <cstdint>
#include <string>

#include "base/error.hpp"
#include "node/target/page_cache.hpp"

namespace ranktop::python {

using target::Address;

struct Version {
    std::uint32_t hex = 0;  ///< As `sys.hexversion`.
    bool free_threaded = false;

    [[nodiscard]] int minor() const { return static_cast<int>((hex >> 16) & 0xff); }
    /// `3.12.1`, `3.15.0rc1`, `3.14.0t`.
    [[nodiscard]] std::string text() const;
};

/// Where one build of CPython keeps what we read. Members are byte offsets unless noted, and are named for
/// the structure and then its field; scripts/generate_layouts.py has CPython's name for each.
struct Layout {
    static constexpr int absent = -1;

    int release;  ///< The first release known to have this layout, as `sys.hexversion >> 8`.
    int free_threaded;

    int runtime_interpreters, runtime_gil;
    int interpreter_next, interpreter_threads, interpreter_modules, interpreter_sys, interpreter_gil;
    int gil_locked, gil_holder;
    int thread_next, thread_interpreter, thread_frame, thread_handle, thread_native_id, thread_attachment;
    int interpreter_tasks, thread_tasks;
    int thread_handling, handling_value, exception_arguments, exception_traceback;
    int traceback_next, traceback_frame, traceback_instruction, frame_object_frame;
    int cframe_frame;
    int frame_previous, frame_code, frame_instruction, frame_owner, frame_is_entry, frame_bytecode_copy;
    int frame_globals, frame_namespace, frame_slots, frame_state;
    int frame_stack_end, frame_stack_base, frame_stack_depth;
    int generator_frame, generator_state;
    int state_created, state_executing, state_delegating;  ///< Values of a generator's or frame's state.
    int owner_generator, owner_entry;                      ///< Values of a frame's owner.
    int code_file, code_name, code_qualified_name, code_line_table, code_first_line, code_first_traceable;
    int code_version, code_bytecode, code_bytecode_copies, copies_entries;
    int code_instructions, code_flags, code_arguments, code_keyword_arguments;
    int code_slot_names, code_slot_kinds, code_cell_names, code_free_names;

    int object_type, object_managed_dict, object_local_count, object_shared_count, object_body, object_length;
    int type_name, type_flags, type_basic_size, type_dict_offset, type_shared_keys;
    int type_item_size, type_base, type_dict, type_members;
    int cell_value, weakref_object, tuple_items, list_items, set_length, set_mask, set_table, bytearray_data;
    int bytes_size, bytes_data;
    int int_size, int_digits;
    int str_length, str_state, str_ascii_data, str_compact_data;
    int str_kind_bit, str_compact_bit, str_ascii_bit;  ///< Bit numbers within a string's state.
    int dict_length, dict_end, dict_keys, dict_values, values_items;
    int keys_size, keys_kind, keys_count, keys_indices;

    [[nodiscard]] int minor() const { return (release >> 8) & 0xff; }
};

/// The layout from the generated table. Fails for a version that the table lacks.
Result<Layout> layout_for(Version version);

/// As `layout_for`, corrected by the offsets that the runtime at `runtime` publishes about itself from 3.13.
Result<Layout> published_layout(Version version, target::PageCache& memory, Address runtime);

}  // namespace ranktop::python
