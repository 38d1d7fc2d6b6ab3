#include "store/value_writer.hpp"

namespace ranktop::store {

void flush_array(JsonWriter& line, std::string_view name, JsonWriter& items) {
    if (!items.text().empty()) line.key(name).open_array().raw(items.text()).close_array();
    items = {};
}

std::size_t ValueWriter::Hash::operator()(const Variable& variable) const {
    const std::hash<std::string> hash_text;
    return (hash_text(variable.name) * 31 + hash_text(variable.value)) * 31 + variable.frame;
}

void ValueWriter::flush_tables(JsonWriter& line) {
    flush_array(line, "frames", new_frames_);
    flush_array(line, "stacks", new_stacks_);
    flush_array(line, "variables", new_variables_);
}

std::size_t ValueWriter::number_of(const FrameRef& frame) {
    const auto [entry, is_new] = frames_.try_emplace(frame, frames_.size());
    if (is_new) {
        write(new_frames_, *frame);
        table_bytes_ += sizeof(Frame) + frame->function.size() + frame->file.size() + frame->library.size();
    }
    return entry->second;
}

std::size_t ValueWriter::number_of(const Stack& stack) {
    const auto [entry, is_new] = stacks_.try_emplace(stack, stacks_.size());
    const auto number = entry->second;
    if (!is_new) return number;

    std::size_t node = 0;
    std::size_t from = 0;
    std::size_t kept = 0;
    JsonWriter added;
    for (const auto& frame : stack.frames()) {
        const auto frame_number = number_of(frame);
        const auto [prefix, is_first] =
            prefixes_.try_emplace(node << 32U | frame_number, Prefix{prefixes_.size() + 1, number});
        node = prefix->second.node;
        if (is_first) {
            added.value(frame_number);
        } else {
            from = prefix->second.first_stack;
            ++kept;
        }
    }
    new_stacks_.open_object();
    if (kept > 0) new_stacks_.key("from").value(from).key("keep").value(kept);
    flush_array(new_stacks_, "frames", added);
    new_stacks_.close_object();
    table_bytes_ += stack.frames().size_bytes();
    return number;
}

std::size_t ValueWriter::number_of(const Variable& variable) {
    const auto [entry, is_new] = variables_.try_emplace(variable, variables_.size());
    if (is_new) {
        const auto* base = std::exchange(namesakes_[{entry->first.name, variable.frame}], &*entry);
        new_variables_.open_object();
        if (base != nullptr) new_variables_.key("from").value(base->second);
        write_members(new_variables_, variable, base != nullptr ? &base->first : nullptr);
        new_variables_.close_object();
        table_bytes_ += sizeof(Variable) + variable.name.size() + variable.value.size();
    }
    return entry->second;
}

}  // namespace ranktop::store
