#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "node/python/objects.hpp"

namespace ranktop::python {

/// How the objects of a type are read. A subclass has the kind of its base.
enum class Kind {
    opaque,
    definition,  ///< A module, function or class.
    instance,    ///< Of a class written in Python, or otherwise with attributes of its own.
    none,
    boolean,
    integer,
    real,
    complex,
    range,
    str,
    bytes,
    bytearray,
    tuple,
    list,
    set,
    dict,
    ordered_dict,
    cell,
    numpy_scalar,
    numpy_array,
    tensor,
    coroutine,          ///< Also a generator, plain or asynchronous.
    coroutine_wrapper,  ///< Its first field is the coroutine or generator that it drives.
    task,               ///< The one written in C.
};

struct Type {
    Address address = 0;
    std::string name;
    Kind kind = Kind::opaque;
    std::string base_name;       ///< Of the class that decides the kind.
    std::vector<Address> bases;  ///< The type itself, and then its main line of ancestors.
    bool is_enum = false;
};

/// The types of one process, each read once. Keep it for one sample only, since types can be freed.
class Types {
public:
    /// Null unless it is a live object.
    const Type* of(const Objects& objects, Address object);

    /// Null unless it is a type.
    const Type* at(const Objects& objects, Address type);

private:
    std::unordered_map<Address, std::optional<Type>> known_;
};

/// A place in an instance that its class declares in `__slots__`.
struct DeclaredSlot {
    std::string name;
    Address offset;
};

std::vector<DeclaredSlot> declared_slots(const Objects& objects, const Type& type);

/// What a class or its main line of ancestors holds under a name.
Address class_attribute(const Objects& objects, const Type& type, Key& name);

}  // namespace ranktop::python
