#pragma once

#include <concepts>
#include <string_view>
#include <tuple>
#include <type_traits>

// Lists the members of a record that crosses the wire. A structured binding must name them all, so a member
// that is added to the model and forgotten in its list does not compile.
namespace ranktop::wire {

/// Lets a template find the lists that are declared after it.
struct Listed {};

template <typename Record, typename Wanted>
concept Is = std::same_as<std::remove_const_t<Record>, Wanted>;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and declarators.
#define RANKTOP_FIELDS(Type, ...)                                              \
    auto fields(Is<Type> auto& record, Listed) {                               \
        auto& [__VA_ARGS__] = record;                                          \
        return std::tie(__VA_ARGS__);                                          \
    }                                                                          \
    constexpr std::string_view field_names(std::type_identity<Type>, Listed) { \
        return #__VA_ARGS__;                                                   \
    }

/// Gives the highest valid value of an enumeration.
#define RANKTOP_LAST_VALUE(Type, last)        \
    constexpr Type last_value(Type, Listed) { \
        return Type::last;                    \
    }
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace ranktop::wire
