#include "node/python/values.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "node/python/arrays.hpp"

namespace ranktop::python {
namespace {

constexpr std::size_t word = sizeof(Address);
constexpr int max_depth = 3;
constexpr std::size_t max_items = 10;   // Of one container.
constexpr std::size_t max_text = 200;   // No item is begun once a value is this long.
constexpr std::size_t max_slots = 512;  // Of a hash table, searched for items.
constexpr std::size_t max_field_size = 40;
constexpr std::size_t max_length = std::size_t{1} << 48;

constinit Key fields_key{"_fields"};
constinit Key name_key{"_name_"};
constinit Key value_key{"_value_"};

/// Writes one value. Each method that returns a bool gives false on meeting something unsound.
class Writer {
public:
    Writer(const Objects& objects, Types& types, bool strings)
        : objects_(objects), layout_(objects.layout()), types_(types), strings_(strings) {}

    std::optional<Value> read(Address object) && {
        const Type* type = types_.of(objects_, object);
        if (type == nullptr || !write(object, *type)) return std::nullopt;
        return Value{type->name, {std::move(text_), number_}};
    }

private:
    /// An item of a container. One of a dict has a key, and one of a named tuple has a field.
    struct Item {
        Address value = 0;
        Address key = 0;
        Address field = 0;
    };

    bool write(Address object) {
        const Type* type = types_.of(objects_, object);
        return type != nullptr && write(object, *type);
    }

    bool write(Address object, const Type& type) {
        if (type.is_enum) return write_enum(object, type);
        switch (type.kind) {
            case Kind::none: return add("None");
            case Kind::boolean: return add(objects_.natural(object) == 0U ? "False" : "True");
            case Kind::integer: return add_scalar(read_integer(objects_, object));
            case Kind::real:
                return add_scalar(
                    objects_.get<double>(object + layout_.object_body).transform([](double value) {
                        return write_real(value);
                    }));
            case Kind::complex: return add_scalar(read_complex(objects_, object));
            case Kind::str:
            case Kind::bytes:
            case Kind::bytearray: return add_scalar(read_string(objects_, object, type, strings_));
            case Kind::range: return write_range(object);
            case Kind::tuple: return write_tuple(object, type);
            case Kind::list: return write_list(object);
            case Kind::set: return write_set(object, type);
            case Kind::dict:
            case Kind::ordered_dict: return write_dict(object, type);
            case Kind::numpy_scalar:
                return add_scalar(read_numpy_scalar(objects_, object, type)) || add_type(type);
            case Kind::numpy_array:
                return add_scalar(read_numpy_array(objects_, types_, object, type)) || add_type(type);
            case Kind::tensor: return add_scalar(read_tensor(objects_, object, type)) || add_type(type);
            case Kind::definition: return write_definition(object, type);
            default: return add_type(type);
        }
    }

    bool add(std::string_view text) {
        text_ += text;
        return true;
    }

    bool add_type(const Type& type) { return add("<" + type.name + ">"); }

    bool add_scalar(const std::optional<Written>& scalar) {
        if (scalar && depth_ == 0) number_ = scalar->number;
        return scalar && add(scalar->text);
    }

    bool write_inner(Address object) {
        ++depth_;
        const bool sound = write(object);
        --depth_;
        return sound;
    }

    bool write_definition(Address object, const Type& type) {
        const Type* defined = type.base_name == "type" ? types_.at(objects_, object) : nullptr;
        return defined == nullptr ? add_type(type) : add("<class '" + defined->name + "'>");
    }

    bool write_enum(Address member, const Type& type) {
        const Address value = objects_.attribute(member, value_key);
        if (value == 0 || depth_ >= max_depth) return add_type(type);
        if (type.kind == Kind::integer && depth_ == 0)
            number_ = read_integer(objects_, member).value_or(Written{}).number;
        const auto name = objects_.text(objects_.attribute(member, name_key), max_text);
        return add("<" + type.name + (name ? "." + *name : "") + ": ") && write_inner(value) && add(">");
    }

    bool write_range(Address range) {
        std::vector<std::string> bounds;
        for (std::size_t i = 0; i < 3; ++i) {
            const auto bound =
                read_integer(objects_, objects_.pointer(range + layout_.object_body + i * word));
            if (!bound) return false;
            bounds.push_back(bound->text);
        }
        if (bounds.back() == "1") bounds.pop_back();
        return add("range(" + join(bounds, ", ") + ")");
    }

    std::size_t length_at(Address place) { return objects_.get<std::size_t>(place).value_or(max_length); }

    std::vector<Item> sequence(Address first, std::size_t length) {
        std::vector<Item> items(std::min(length, max_items));
        for (std::size_t i = 0; i < items.size(); ++i) items[i].value = objects_.pointer(first + i * word);
        return items;
    }

    bool write_list(Address list) {
        const std::size_t length = length_at(list + layout_.object_length);
        return write_items("[", sequence(objects_.pointer(list + layout_.list_items), length), length, "]");
    }

    bool write_tuple(Address tuple, const Type& type) {
        const std::size_t length = length_at(tuple + layout_.object_length);
        auto items = sequence(tuple + layout_.tuple_items, length);
        if (type.name == "torch.Size") return write_items("torch.Size([", items, length, "])");
        const Address fields = class_attribute(objects_, type, fields_key);
        if (!objects_.has_type(fields, "tuple") || length_at(fields + layout_.object_length) != length)
            return write_items("(", items, length, length == 1 ? ",)" : ")");
        for (std::size_t i = 0; i < items.size(); ++i)
            items[i].field = objects_.pointer(fields + layout_.tuple_items + i * word);
        return write_items(type.name + "(", items, length, ")");
    }

    bool write_set(Address set, const Type& type) {
        const std::size_t length = length_at(set + layout_.set_length);
        if (length == 0) return add(type.name + "()");
        std::vector<Item> items;
        for (const Address member : objects_.members(set, max_items, max_slots)) items.push_back({member});
        if (type.name == "set") return write_items("{", items, length, "}");
        return write_items(type.name + "({", items, length, "})");
    }

    bool write_dict(Address dict, const Type& type) {
        const std::size_t length = length_at(dict + layout_.dict_length);
        const auto entries = objects_.entries(dict);
        std::vector<Item> items;
        for (std::size_t i = 0; i < std::min(entries.count, max_slots) && items.size() < max_items; ++i) {
            if (objects_.memory().pointer(entries.value_slot(i)) != 0)
                items.push_back(
                    {objects_.pointer(entries.value_slot(i)), objects_.pointer(entries.key_slot(i))});
        }
        if (type.kind == Kind::ordered_dict) items = in_own_order(dict, items);
        if (type.name == "dict") return write_items("{", items, length, "}");
        const auto name = type.name.substr(type.name.rfind('.') + 1);
        return length == 0 ? add(name + "()") : write_items(name + "({", items, length, "})");
    }

    /// An `OrderedDict` keeps its order in a list of nodes, each a key, a hash and the next node. This gives
    /// its first items, for as long as they are among `items`.
    std::vector<Item> in_own_order(Address dict, const std::vector<Item>& items) {
        std::vector<Item> ordered;
        for (Address node = objects_.pointer(dict + layout_.dict_end); ordered.size() < items.size();
             node = objects_.pointer(node + 2 * word)) {
            const auto found = std::ranges::find(items, objects_.pointer(node), &Item::key);
            if (found == items.end()) break;
            ordered.push_back(*found);
        }
        return ordered;
    }

    /// `items` are the first of `length`.
    bool write_items(std::string_view open, const std::vector<Item>& items, std::size_t length,
                     std::string_view close) {
        if (length >= max_length || items.size() > length) return false;
        add(open);
        std::size_t done = 0;
        for (; done < items.size() && depth_ < max_depth && text_.size() < max_text; ++done) {
            if (done > 0) add(", ");
            if (!write_label(items[done]) || !write_inner(items[done].value)) return false;
        }
        if (done < length) add(fmt::format("{}... ({})", done > 0 ? ", " : "", count_of(length, "item")));
        return add(close);
    }

    bool write_label(const Item& item) {
        if (item.field != 0) return add(objects_.text(item.field, max_field_size).value_or("?") + "=");
        return item.key == 0 || (write_inner(item.key) && add(": "));
    }

    const Objects& objects_;
    const Layout& layout_;
    Types& types_;
    bool strings_;
    int depth_ = 0;
    std::string text_;
    std::optional<double> number_;
};

}  // namespace

std::optional<Value> read_value(const Objects& objects, Types& types, Address object, bool strings) {
    return Writer(objects, types, strings).read(object);
}

}  // namespace ranktop::python
