#include "node/python/variables.hpp"

#include <algorithm>
#include <deque>
#include <set>
#include <unordered_set>

#include <fmt/core.h>

#include "base/text.hpp"
#include "model/python_library.hpp"
#include "node/python/arrays.hpp"
#include "node/python/bindings.hpp"
#include "node/python/values.hpp"

namespace ranktop::python {
namespace {

constexpr std::size_t max_frames = 100;
constexpr std::size_t max_modules = 16;
constexpr std::size_t max_frame_names = 200;
constexpr std::size_t max_module_names = 500;
constexpr std::size_t max_names_in_frames = 2000;  // For one thread, as is the next.
constexpr std::size_t max_names_in_modules = 1000;

constexpr int max_attribute_depth = 2;
constexpr std::size_t max_instance_names = 200;
constexpr std::size_t max_instance_numbers = 40;
constexpr std::size_t max_attribute_names = 4000;  // Looked at for one thread.
constexpr std::size_t max_attributes = 500;

constexpr std::string_view cut_name = "...";
constexpr std::string_view unknown_value = "<unknown>";

constinit Key module_name_key{"__name__"};

bool is_users_file(std::string_view file) {
    return !file.starts_with('<') && !python_library_of(file);
}

/// A variable whose value is still to be read, or a note of a cut.
struct Place {
    Variable variable;
    Address slot = 0;  ///< Null for a note.
    Evidence path;
    std::size_t root = 0;   ///< The index of the place of which this is an attribute, or its own.
    std::size_t index = 0;  ///< In the order in which places were found.
};

/// Chooses the variables of one thread.
class Chooser {
public:
    Chooser(target::PageCache& memory, const Layout& layout, Types& types, const Trace& trace)
        : objects_(memory, layout), finder_(memory, layout), types_(types), trace_(trace) {}

    /// In the order of display.
    std::vector<Place> choose() && {
        names_left_ = max_names_in_modules;
        add_modules();
        names_left_ = max_names_in_frames;
        for (const int frame : frames_to_read()) add_frame(frame);
        add_attributes();
        for (std::size_t i = 0; i < places_.size(); ++i) places_[i].index = i;
        std::ranges::sort(places_, {}, [](const Place& place) {
            return std::tuple(place.variable.frame, place.variable.scope, place.root, place.index);
        });
        return std::move(places_);
    }

private:
    /// An object whose attributes are of interest.
    struct Owner {
        Place place;
        int depth = 1;
    };

    [[nodiscard]] int depth() const { return static_cast<int>(trace_.calls.size()); }
    [[nodiscard]] const Trace::Call& call_at(int frame) const { return trace_.calls[depth() - 1 - frame]; }

    [[nodiscard]] std::string_view file_of(int frame) const {
        return trace_.codes.at(call_at(frame).code).code->file;
    }

    bool is_users(int frame) {
        return is_users_file(file_of(frame)) ||
               objects_.text(objects_.lookup(globals_of(call_at(frame)), module_name_key)) == "__main__";
    }

    Address globals_of(const Trace::Call& call) {
        return objects_.pointer(call.frame + objects_.layout().frame_globals);
    }

    const Type* type_in(Address slot) { return types_.of(objects_, referent(objects_.pointer(slot))); }

    /// Both ends of the stack, in the order in which they draw on the budget: the user's frames before those
    /// of libraries, and inner before outer.
    std::vector<int> frames_to_read() {
        constexpr int half = max_frames / 2;
        std::vector<int> frames;
        for (int frame = depth() - 1; frame >= 0; --frame) {
            if (frame < half || frame >= depth() - half) frames.push_back(frame);
        }
        if (const std::size_t skipped = depth() - frames.size(); skipped != 0)
            add_note(half, Scope::local, count_of(skipped, "frame") + " not read");
        std::ranges::sort(frames, {},
                          [&](int frame) { return std::pair(!is_users_file(file_of(frame)), -frame); });
        return frames;
    }

    void add_modules() {
        std::unordered_set<Address> codes;
        std::unordered_set<Address> others;
        std::unordered_set<Address> modules;
        for (int frame = 0; frame < depth(); ++frame) {
            if (!codes.insert(call_at(frame).code).second) continue;
            const Address globals = globals_of(call_at(frame));
            if (modules.contains(globals) || others.contains(globals) || !is_dict(globals)) continue;
            if (modules.size() == max_modules || others.size() == max_frames)
                return add_note(frame, Scope::module, "further modules not read");
            (is_users(frame) ? modules : others).insert(globals);
            if (modules.contains(globals))
                add(frame, Scope::module, finder_.in_dict(globals, allowance(max_module_names)));
        }
    }

    void add_frame(int frame) {
        const auto& call = call_at(frame);
        add(frame, Scope::local, finder_.in_frame(call.frame, call.code, allowance(max_frame_names)));
        if (const Address space = finder_.namespace_of(call.frame, call.code); is_dict(space))
            add(frame, Scope::local, finder_.in_dict(space, allowance(max_frame_names)));
    }

    bool is_dict(Address object) {
        const Type* type = types_.of(objects_, object);
        return type != nullptr && (type->kind == Kind::dict || type->kind == Kind::ordered_dict);
    }

    [[nodiscard]] std::size_t allowance(std::size_t limit) const { return std::min(limit, names_left_); }

    void add(int frame, Scope scope, Bindings bindings) {
        names_left_ -= bindings.found.size();
        for (auto& binding : bindings.found) {
            const Type* type = scope == Scope::module ? type_in(binding.slot) : nullptr;
            if (type != nullptr && type->kind == Kind::definition) continue;
            places_.push_back(
                {{frame, binding.is_argument ? Scope::argument : scope, std::move(binding.name)},
                 binding.slot,
                 std::move(binding.path),
                 places_.size()});
        }
        if (bindings.unread != 0) add_note(frame, scope, count_of(bindings.unread, "name") + " not read");
    }

    void add_note(int frame, Scope scope, std::string text) {
        places_.push_back({.variable = {.frame = frame,
                                        .scope = scope,
                                        .name = std::string(cut_name),
                                        .value = std::move(text)},
                           .root = places_.size()});
    }

    /// Breadth first, so that a cut takes the most distant.
    void add_attributes() {
        std::deque<Owner> owners;
        for (const auto& place : places_) {
            if (place.slot == 0) continue;
            const auto file = file_of(place.variable.frame);
            const bool wanted = place.variable.name == "self" || file.starts_with('<') || is_users_file(file);
            if (wanted && has_attributes(type_in(place.slot))) owners.push_back({place});
        }
        for (; !owners.empty(); owners.pop_front()) {
            if (attribute_names_ >= max_attribute_names || attributes_ >= max_attributes) {
                const auto& next = owners.front().place.variable;
                return add_note(next.frame, next.scope,
                                "attributes of " + count_of(owners.size(), "object") + " not read");
            }
            add_attributes_of(owners.front(), owners);
        }
    }

    static bool has_attributes(const Type* type) {
        return type != nullptr && type->kind == Kind::instance && !type->is_enum;
    }

    bool is_number(const Type& type, Address object) {
        if (type.kind == Kind::integer || type.kind == Kind::real) return true;
        return type.kind == Kind::numpy_scalar &&
               read_numpy_scalar(objects_, object, type).value_or(Written{}).number;
    }

    void add_attributes_of(const Owner& owner, std::deque<Owner>& owners) {
        const Place& parent = owner.place;
        const auto reference = objects_.pointer(parent.slot);
        const Address object = referent(reference);
        const Type* type = types_.of(objects_, object);
        if (!has_attributes(type)) return;
        if (!seen_.emplace(parent.root, object).second) return;

        auto path = parent.path;
        path.push_back({parent.slot, reference});
        auto bindings = finder_.in_instance(object, *type, std::move(path), max_instance_names);
        attribute_names_ += bindings.found.size() + 1;
        std::size_t numbers = 0;
        const auto place_of = [&](std::string_view name) {
            return Place{.variable = {parent.variable.frame, parent.variable.scope,
                                      fmt::format("{}.{}", parent.variable.name, name)},
                         .root = parent.root};
        };
        for (auto& binding : bindings.found) {
            const Type* held = type_in(binding.slot);
            const bool leads_on = owner.depth < max_attribute_depth && has_attributes(held);
            // One that is not a live object is being replaced, as a counter often is.
            if (!leads_on && held != nullptr && !is_number(*held, objects_.pointer(binding.slot))) continue;
            auto place = place_of(binding.name);
            place.slot = binding.slot;
            place.path = std::move(binding.path);
            if (leads_on)
                owners.push_back({std::move(place), owner.depth + 1});
            else if (++numbers <= max_instance_numbers)
                places_.push_back(std::move(place));
        }
        attributes_ += std::min(numbers, max_instance_numbers);
        if (numbers > max_instance_numbers || bindings.unread != 0) {
            places_.push_back(place_of(cut_name.substr(1)));
            places_.back().variable.value = "further attributes not read";
        }
    }

    Objects objects_;
    BindingFinder finder_;
    Types& types_;
    const Trace& trace_;
    std::vector<Place> places_;
    std::set<std::pair<std::size_t, Address>> seen_;  ///< The objects that each root has led to.
    std::size_t names_left_ = 0;
    std::size_t attribute_names_ = 0;
    std::size_t attributes_ = 0;
};

std::optional<Value> value_in(const Objects& objects, Types& types, Address slot, bool strings) {
    const auto reference = objects.pointer(slot);
    if (const auto integer = tagged_integer(reference); integer && objects.layout().minor() >= 14)
        return Value{"int", write_integer(*integer)};
    return read_value(objects, types, referent(reference), strings);
}

}  // namespace

std::vector<Variable> read_variables(target::PageCache& memory, const Runtime& runtime, const Trace& trace,
                                     const Extras& extras) {
    Types types;
    auto places = Chooser(memory, runtime.layout, types, trace).choose();
    const auto set = [&](std::size_t index, Value value) {
        auto& variable = places[index].variable;
        variable.type = std::move(value.type);
        variable.value = std::move(value.written.text);
        variable.number = value.written.number;
    };
    const auto read = [&](target::PageCache& pages, std::size_t index) -> std::optional<Evidence> {
        Evidence evidence = places[index].path;
        if (places[index].slot == 0) return evidence;
        auto value =
            value_in(Objects(pages, runtime.layout, &evidence), types, places[index].slot, extras.strings);
        if (!value) return std::nullopt;
        set(index, std::move(*value));
        return evidence;
    };
    for (const std::size_t index : read_steadily(memory, places.size(), read))
        set(index, {.written = {std::string(unknown_value)}});

    std::vector<Variable> variables;
    variables.reserve(places.size());
    for (auto& place : places) variables.push_back(std::move(place.variable));
    return variables;
}

}  // namespace ranktop::python
