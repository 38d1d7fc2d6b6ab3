#include "node/python/types.hpp"

#include <algorithm>
#include <array>

namespace ranktop::python {
namespace {

using target::PageCache;

constexpr std::size_t max_name_size = 100;
constexpr std::size_t max_bases = 32;
constexpr std::size_t max_declared_slots = 64;

// Bits of tp_flags.
constexpr std::uint64_t heap_type_flag = 1 << 9;
constexpr std::uint64_t ready_flag = 1 << 12;
constexpr std::uint64_t metatype_flag = std::uint64_t{1} << 31;

constexpr auto kinds = std::to_array<std::pair<std::string_view, Kind>>({
    {"NoneType", Kind::none},
    {"bool", Kind::boolean},
    {"int", Kind::integer},
    {"float", Kind::real},
    {"complex", Kind::complex},
    {"range", Kind::range},
    {"str", Kind::str},
    {"bytes", Kind::bytes},
    {"bytearray", Kind::bytearray},
    {"tuple", Kind::tuple},
    {"list", Kind::list},
    {"set", Kind::set},
    {"frozenset", Kind::set},
    {"dict", Kind::dict},
    {"collections.OrderedDict", Kind::ordered_dict},
    {"cell", Kind::cell},
    {"type", Kind::definition},
    {"module", Kind::definition},
    {"function", Kind::definition},
    {"method", Kind::definition},
    {"builtin_function_or_method", Kind::definition},
    {"cython_function_or_method", Kind::definition},
    {"functools._lru_cache_wrapper", Kind::definition},
    {"numpy.ufunc", Kind::definition},
    {"numpy._ArrayFunctionDispatcher", Kind::definition},
    {"numpy.generic", Kind::numpy_scalar},
    {"numpy.ndarray", Kind::numpy_array},
    {"torch._C.TensorBase", Kind::tensor},
    {"torch._C._TensorBase", Kind::tensor},
    {"coroutine", Kind::coroutine},
    {"generator", Kind::coroutine},
    {"async_generator", Kind::coroutine},
    {"coroutine_wrapper", Kind::coroutine_wrapper},
    {"async_generator_asend", Kind::coroutine_wrapper},
    {"async_generator_athrow", Kind::coroutine_wrapper},
    {"anext_awaitable", Kind::coroutine_wrapper},
    {"_asyncio.Task", Kind::task},
});

std::string c_string(PageCache& memory, Address address) {
    std::string text;
    while (text.size() < max_name_size) {
        const char next = memory.get<char>(address + text.size()).value_or('\0');
        if (next == '\0') break;
        text.push_back(next);
    }
    return text;
}

std::string name_of(const Objects& objects, Address type) {
    return c_string(objects.memory(), objects.memory().pointer(type + objects.layout().type_name));
}

bool has_flag(const Objects& objects, Address type, std::uint64_t flag) {
    return (objects.memory().pointer(type + objects.layout().type_flags) & flag) != 0;
}

std::vector<Address> bases_of(const Objects& objects, Address type) {
    std::vector<Address> bases;
    for (; type != 0 && bases.size() < max_bases;
         type = objects.memory().pointer(type + objects.layout().type_base))
        bases.push_back(type);
    return bases;
}

std::optional<Type> read_type(const Objects& objects, Address address) {
    const Address metatype = objects.memory().pointer(address + objects.layout().object_type);
    if (!has_flag(objects, metatype, metatype_flag)) return std::nullopt;
    // Up to 3.9 the types that drive an async generator are in use without ever having been made ready.
    if (!has_flag(objects, address, ready_flag) && !name_of(objects, address).starts_with("async_generator_"))
        return std::nullopt;
    Type type{.address = address, .name = name_of(objects, address), .bases = bases_of(objects, address)};
    if (type.name.empty()) return std::nullopt;
    if (has_flag(objects, address, heap_type_flag) || type.name == "types.SimpleNamespace")
        type.kind = Kind::instance;

    for (const Address base : type.bases) {
        auto name = name_of(objects, base);
        // A class statement can take the name of a built-in type, but cannot put a dot in it.
        if (has_flag(objects, base, heap_type_flag) && !name.contains('.')) continue;
        const auto* const known = std::ranges::find(kinds, name, &std::pair<std::string_view, Kind>::first);
        if (known == kinds.end()) continue;
        type.kind = known->second;
        type.base_name = std::move(name);
        break;
    }
    type.is_enum = std::ranges::any_of(bases_of(objects, metatype), [&](Address base) {
        const auto name = name_of(objects, base);
        return name == "EnumMeta" || name == "EnumType";
    });
    return type;
}

}  // namespace

const Type* Types::of(const Objects& objects, Address object) {
    if (!objects.is_alive(object)) return nullptr;
    return at(objects, objects.pointer(object + objects.layout().object_type));
}

const Type* Types::at(const Objects& objects, Address type) {
    const auto [place, is_new] = known_.try_emplace(type);
    if (is_new) place->second = read_type(objects, type);
    return place->second ? &*place->second : nullptr;
}

std::vector<DeclaredSlot> declared_slots(const Objects& objects, const Type& type) {
    /// `PyMemberDef`, which is part of the stable ABI.
    struct Member {
        Address name;
        int type;
        Address offset;
        int flags;
        Address doc;
    };
    constexpr int object_member = 16;

    auto& memory = objects.memory();
    std::vector<DeclaredSlot> slots;
    std::size_t budget = max_declared_slots;
    for (const Address base : type.bases) {
        if (!has_flag(objects, base, heap_type_flag)) break;
        for (Address at = memory.pointer(base + objects.layout().type_members); budget > 0;
             at += sizeof(Member)) {
            const auto member = memory.get<Member>(at);
            if (!member || member->name == 0) break;
            --budget;
            if (member->type == object_member)
                slots.push_back({c_string(memory, member->name), member->offset});
        }
    }
    return slots;
}

Address class_attribute(const Objects& objects, const Type& type, Key& name) {
    for (const Address base : type.bases) {
        if (!has_flag(objects, base, heap_type_flag)) break;
        if (const Address found =
                objects.lookup(objects.memory().pointer(base + objects.layout().type_dict), name))
            return found;
    }
    return 0;
}

}  // namespace ranktop::python
