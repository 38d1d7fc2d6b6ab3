#include "node/python/trace.hpp"

#include <algorithm>
#include <array>
#include <memory_resource>
#include <unordered_set>
#include <utility>

#include "node/python/objects.hpp"

namespace ranktop::python {
namespace {

constexpr std::size_t max_frames = 50'000;
constexpr std::size_t max_code_bytes = std::size_t{8} << 20;  // In all, for one thread.
constexpr Address tag_bits = 3;                               // Of a reference to code, from 3.14.
constexpr int code_unit = 2;
constexpr std::size_t usual_depth = 64;

constexpr std::string_view unreadable_gap = "outer frames are missing: a frame could not be read";
constexpr std::string_view cycle_gap = "outer frames are missing: the frames form a loop";
constexpr std::string_view depth_gap = "outer frames are missing: the stack is too deep";

class Walker {
public:
    /// The calls of one thread state.
    struct Segment {
        std::vector<Trace::Call> calls;
        std::vector<Trace::Run> runs;
        std::size_t calls_in_runs = 0;
        Address entry = 0;  ///< From 3.12, the place on the C stack at which Python was last entered.

        void end_run(Address anchor) {
            if (calls.size() > calls_in_runs) runs.push_back({calls.size() - calls_in_runs, anchor});
            calls_in_runs = calls.size();
        }
    };

    Walker(target::PageCache& memory, const Layout& layout, const CodeObjects& known, Trace& trace)
        : memory_(memory), layout_(layout), objects_(memory, layout), known_(known), trace_(trace) {}

    Segment walk(const ThreadState& state, Anchoring anchoring) {
        Segment segment;
        segment.calls.reserve(usual_depth);
        // A thread that has ended since it was listed has no frames.
        if (witness<Address>(state.address + layout_.thread_handle) != state.handle ||
            witness<Address>(state.address + layout_.thread_interpreter) != state.interpreter)
            return segment;
        auto frame = witness<Address>(state.address + layout_.thread_frame);
        bool at_entry = true;
        Address cframe = frame.value_or(0);
        if (frame && layout_.cframe_frame != Layout::absent) {
            at_entry = is_root_cframe(state.address, *frame);
            frame = witness<Address>(*frame + layout_.cframe_frame);
        }
        for (; frame != 0; frame = witness<Address>(*frame + layout_.frame_previous)) {
            if (seen_.size() == max_frames) return cut(std::move(segment), depth_gap);
            if (frame && !seen_.insert(*frame).second) return cut(std::move(segment), cycle_gap);
            if (!frame || !add_frame(*frame, segment)) return cut(std::move(segment), unreadable_gap);
            at_entry = is_entry(*frame);
            if (at_entry && anchoring == Anchoring::on) segment.end_run(take_anchor(*frame, cframe));
        }
        // A chain that is being relinked can end early. A whole one ends where C called Python.
        return at_entry ? segment : cut(std::move(segment), unreadable_gap);
    }

    bool add_lone_frame(Address frame) {
        Segment segment;
        if (!add_frame(frame, segment) || segment.calls.empty()) return false;
        trace_.calls.push_back(segment.calls.front());
        return true;
    }

private:
    template <typename T>
    std::optional<T> witness(Address address) {
        const auto value = memory_.get<T>(address);
        if (value) trace_.witnesses.push_back({address, std::make_unsigned_t<T>(*value), sizeof(T)});
        return value;
    }

    Segment cut(Segment segment, std::string_view gap) {
        trace_.gap = gap;
        return segment;
    }

    /// From 3.12 an entry frame is itself on the C stack. In 3.11 each has a `_PyCFrame` there, whose link to
    /// the next follows its frame.
    Address take_anchor(Address entry, Address& cframe) {
        if (layout_.owner_entry != Layout::absent) return entry;
        if (layout_.cframe_frame == Layout::absent) return 0;
        return std::exchange(cframe, memory_.pointer(cframe + layout_.cframe_frame + sizeof(Address)));
    }

    bool is_entry(Address frame) {
        if (layout_.owner_entry != Layout::absent)
            return memory_.get<std::uint8_t>(frame + layout_.frame_owner) >= layout_.owner_entry;
        return layout_.frame_is_entry == Layout::absent ||
               memory_.get<char>(frame + layout_.frame_is_entry) != 0;
    }

    /// False if it is no frame. Frames that Python itself hides are passed over.
    bool add_frame(Address frame, Segment& segment) {
        if (layout_.owner_entry != Layout::absent && is_entry(frame)) {
            if (segment.entry == 0) segment.entry = frame;
            return true;
        }
        const Address code = witness<Address>(frame + layout_.frame_code).value_or(0) & ~tag_bits;
        const auto offset = instruction_offset(frame, code);
        if (!offset || !add_code(code)) return false;
        if (has_started(frame, code, *offset)) segment.calls.push_back({code, *offset, frame});
        return true;
    }

    std::optional<int> instruction_offset(Address frame, Address code) {
        std::int64_t offset = 0;
        if (layout_.code_bytecode == Layout::absent) {
            const auto index = witness<int>(frame + layout_.frame_instruction);
            if (!index) return std::nullopt;
            offset = std::int64_t{*index} * (layout_.minor() == 10 ? code_unit : 1);
        } else {
            const Address instruction = witness<Address>(frame + layout_.frame_instruction).value_or(0);
            offset = static_cast<std::int64_t>(instruction - bytecode(frame, code));
        }
        if (offset < -code_unit || !std::in_range<int>(offset)) return std::nullopt;
        return static_cast<int>(offset);
    }

    /// In a free-threaded build, a thread may run a copy of its own.
    Address bytecode(Address frame, Address code) {
        if (layout_.frame_bytecode_copy == Layout::absent) return code + layout_.code_bytecode;
        const Address index = witness<std::uint32_t>(frame + layout_.frame_bytecode_copy).value_or(0);
        if (index == 0) return code + layout_.code_bytecode;
        const Address copies = memory_.pointer(code + layout_.code_bytecode_copies);
        return memory_.pointer(copies + layout_.copies_entries + index * sizeof(Address));
    }

    bool has_started(Address frame, Address code, int offset) {
        return layout_.code_first_traceable == Layout::absent ||
               memory_.get<std::uint8_t>(frame + layout_.frame_owner) == layout_.owner_generator ||
               offset >> 1 >= memory_.get<int>(code + layout_.code_first_traceable);
    }

    bool add_code(Address address) {
        if (trace_.codes.contains(address)) return true;
        const Address type = memory_.pointer(address + layout_.object_type);
        if (type == 0 || (type != code_type_ && !objects_.has_type(address, "code"))) return false;
        code_type_ = type;

        CodeObject::Identity identity{.name = memory_.pointer(address + layout_.code_name),
                                      .file = memory_.pointer(address + layout_.code_file),
                                      .line_table = memory_.pointer(address + layout_.code_line_table)};
        if (layout_.code_version != Layout::absent)
            identity.version = memory_.get<std::uint32_t>(address + layout_.code_version).value_or(0);
        const auto known = known_.find(address);
        const bool is_known = known != known_.end() && known->second.identity == identity &&
                              (identity.version != 0 || has_content(address, identity, *known->second.code));
        auto code = is_known ? known->second.code : read_code(address, identity);
        if (!code) return false;
        trace_.codes.emplace(address, CodeObject{identity, std::move(code)});
        return true;
    }

    /// For a code object without a version. Comparing it in place costs far less than reading it.
    bool has_content(Address address, const CodeObject::Identity& identity, const Code& code) {
        return memory_.get<int>(address + layout_.code_first_line) == code.first_line &&
               is_ascii(identity.name, code.name) && is_ascii(identity.file, code.file) &&
               memory_.get<std::size_t>(identity.line_table + layout_.bytes_size) == code.line_table.size() &&
               memory_.holds(identity.line_table + layout_.bytes_data, code.line_table) &&
               (layout_.code_qualified_name == Layout::absent ||
                is_ascii(memory_.pointer(address + layout_.code_qualified_name), code.qualified_name));
    }

    /// Whether a `str` is of the compact ASCII kind, and has this text.
    bool is_ascii(Address string, std::string_view text) {
        const std::uint32_t kind = 1U << layout_.str_compact_bit | 1U << layout_.str_ascii_bit;
        return (memory_.get<std::uint32_t>(string + layout_.str_state).value_or(0) & kind) == kind &&
               memory_.get<std::size_t>(string + layout_.str_length) == text.size() &&
               memory_.holds(string + layout_.str_ascii_data, text);
    }

    std::shared_ptr<const Code> read_code(Address address, const CodeObject::Identity& identity) {
        auto name = objects_.text(identity.name);
        auto file = objects_.text(identity.file);
        if (!name || !file || code_bytes_ > max_code_bytes) return nullptr;
        Code code{.name = std::move(*name),
                  .file = std::move(*file),
                  .line_table = objects_.bytes(identity.line_table, max_code_bytes / 2).value_or(""),
                  .first_line = memory_.get<int>(address + layout_.code_first_line).value_or(0),
                  .minor = layout_.minor()};
        if (layout_.code_qualified_name != Layout::absent)
            code.qualified_name =
                objects_.text(memory_.pointer(address + layout_.code_qualified_name)).value_or("");
        code_bytes_ +=
            code.name.size() + code.qualified_name.size() + code.file.size() + code.line_table.size();
        return std::make_shared<const Code>(std::move(code));
    }

    target::PageCache& memory_;
    const Layout& layout_;
    Objects objects_;
    const CodeObjects& known_;
    Trace& trace_;
    // A profile walks thousands of stacks a second, so the usual ones take nothing from the heap for this.
    std::array<std::byte, 4096> room_;
    std::pmr::monotonic_buffer_resource arena_{room_.data(), room_.size()};
    std::pmr::unordered_set<Address> seen_{usual_depth, &arena_};
    Address code_type_ = 0;
    std::size_t code_bytes_ = 0;
};

}  // namespace

Trace trace_thread(target::PageCache& memory, const Runtime& runtime, std::span<const ThreadState> states,
                   const CodeObjects& known, Anchoring anchoring) {
    Trace trace;
    trace.codes.reserve(usual_depth);
    trace.witnesses.reserve(3 * usual_depth);
    Walker walker(memory, runtime.layout, known, trace);
    std::vector<Walker::Segment> segments;
    for (const auto& state : states) {
        const auto outside = outside_python(memory, runtime, state);
        if (outside) trace.witnesses.push_back(*outside);
        trace.in_python = trace.in_python || !outside;
        // The C stack grows down, so an inner interpreter was entered at a lower address. Where that is not
        // known, the newer interpreter is taken to be the inner one.
        auto segment = walker.walk(state, anchoring);
        if (anchoring == Anchoring::on) segment.end_run(0);
        const auto outer = std::ranges::lower_bound(segments, segment.entry, {}, &Walker::Segment::entry);
        segments.insert(outer, std::move(segment));
    }
    for (const auto& segment : segments) {
        trace.calls.insert(trace.calls.end(), segment.calls.begin(), segment.calls.end());
        trace.runs.insert(trace.runs.end(), segment.runs.begin(), segment.runs.end());
    }
    return trace;
}

bool trace_frame(target::PageCache& memory, const Runtime& runtime, Address frame, const CodeObjects& known,
                 Trace& trace) {
    return Walker(memory, runtime.layout, known, trace).add_lone_frame(frame);
}

}  // namespace ranktop::python
