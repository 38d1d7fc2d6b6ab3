#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/snapshot.hpp"
#include "wire/comm_fields.hpp"
#include "wire/fields.hpp"
#include "wire/shapes.hpp"
#include "wire/usage_fields.hpp"

// The JSON of a recording has the names of the model's members and enumerators. Renaming one therefore
// changes the format, which the fixtures in tests/recordings catch.
namespace ranktop::store {

struct StoredRank {
    int rank = 0;
    std::string host;
    std::int64_t still_ms = 0;  ///< Grows with the time between samples unless a change sets it.
    std::shared_ptr<const Process> process;
    std::shared_ptr<const Usage> usage;
    std::shared_ptr<const Comm> comm;
};

struct StoredHost {
    std::string name;
    std::shared_ptr<const HostGpus> devices;
};

}  // namespace ranktop::store

namespace ranktop::wire {

RANKTOP_FIELDS(Job, id, launcher, size, command, hosts, slurm_job)
RANKTOP_FIELDS(store::StoredRank, rank, host, still_ms, process, usage, comm)
RANKTOP_FIELDS(store::StoredHost, name, devices)

}  // namespace ranktop::wire

namespace ranktop::store {

using wire::for_each_member;
using wire::is_a;
using wire::member_count;
using wire::Nullable;
using wire::own;
using wire::Record;

template <Record Type>
inline constexpr auto member_names = [] {
    std::array<std::string_view, member_count<Type>> names;
    auto rest = field_names(std::type_identity<Type>(), wire::Listed());
    for (auto& name : names) {
        rest.remove_prefix(rest.find_first_not_of(", "));
        name = rest.substr(0, rest.find(','));
        rest.remove_prefix(name.size());
    }
    return names;
}();

/// GCC and Clang both end a function's description with its template argument: `= ranktop::State::disk]`.
template <auto Enumerator>
constexpr const char* description_with() {
    return __PRETTY_FUNCTION__;
}

template <typename Enum>
inline constexpr auto enumerator_names = []<std::size_t... Values>(std::index_sequence<Values...>) {
    const auto last_word = [](std::string_view text) {
        text.remove_suffix(1);
        return text.substr(text.rfind(':') + 1);
    };
    return std::array{last_word(description_with<static_cast<Enum>(Values)>())...};
}(std::make_index_sequence<static_cast<std::size_t>(last_value(Enum(), wire::Listed())) + 1>());

}  // namespace ranktop::store
