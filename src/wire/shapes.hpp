#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "base/counted.hpp"
#include "wire/field_list.hpp"

// The kinds of value that the model is made of, for code that goes through it member by member.
namespace ranktop::wire {

template <typename Type, template <typename...> typename Template>
inline constexpr bool is_a = false;
template <template <typename...> typename Template, typename... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

/// It may be absent, and its changes are worth sending in place of the whole.
template <typename Type>
concept Editable = is_a<Type, std::optional> || is_a<Type, std::shared_ptr>;

template <typename Type>
concept Nullable = Editable<Type> || is_a<Type, Boxed>;

template <typename Type>
concept Record = requires { field_names(std::type_identity<Type>(), Listed()); };

template <Record Type>
inline constexpr std::size_t member_count =
    std::tuple_size_v<decltype(fields(std::declval<Type&>(), Listed()))>;

/// Calls `visit(index, member...)` with the same member of each of the records, for all their members.
template <typename Visit, typename First, typename... Others>
void for_each_member(Visit visit, First& first, Others&... others) {
    const auto visit_one = [&]<std::size_t Index>() {
        visit(Index, std::get<Index>(fields(first, Listed())), std::get<Index>(fields(others, Listed()))...);
    };
    [&]<std::size_t... Indices>(std::index_sequence<Indices...>) {
        (visit_one.template operator()<Indices>(), ...);
    }(std::make_index_sequence<member_count<std::remove_const_t<First>>>());
}

template <typename Value>
long holders_of(const std::shared_ptr<Value>& shared) {
    return shared.use_count();
}

template <typename Value>
long holders_of(const Counted<Value>& counted) {
    return counted.holders();
}

/// What `shared` points to, copied first if another holds it too. It must not have been made as const.
template <typename Value>
Value& own(std::shared_ptr<const Value>& shared) {
    if (shared.use_count() > 1) shared = std::make_shared<Value>(*shared);
    return const_cast<Value&>(*shared);
}

/// A value to be written over: the present one if no other holds it. It must not have been made as const.
template <typename Value>
Value& reuse(std::shared_ptr<const Value>& shared) {
    if (shared.use_count() != 1) shared = std::make_shared<Value>();
    return const_cast<Value&>(*shared);
}

template <typename Value>
Value& reuse(Counted<Value>& counted) {
    return counted.reuse();
}

template <typename Value>
Value& reuse(std::optional<Value>& maybe) {
    return maybe ? *maybe : maybe.emplace();
}

template <typename Value>
Value& own(std::optional<Value>& maybe) {
    return *maybe;
}

template <typename Value>
Value& own(Boxed<Value>& boxed) {
    return boxed.edit();
}

}  // namespace ranktop::wire
