#include "wire/restless.hpp"

#include <algorithm>

namespace ranktop::wire {
namespace {

constexpr std::size_t most_variables = 20'000;

std::size_t key_of(const Variable& variable) {
    const std::hash<std::string> hash;
    return (hash(variable.name) * 31 + hash(variable.type)) * 31 + static_cast<std::size_t>(variable.frame);
}

/// A number that has changed will change again. An argument of a library often goes through a few shapes.
std::size_t most_steady_values(const Variable& variable) {
    return variable.number ? 1 : 4;
}

}  // namespace

void RestlessVariables::note(const Process& process) {
    if (values_.size() > most_variables) values_.clear();
    for (const auto& thread : process.threads) {
        for (const auto& variable : thread.variables) {
            auto& values = values_[key_of(variable)];
            if (values.size() > most_steady_values(variable)) continue;
            const auto value = std::hash<std::string>()(variable.value);
            if (std::ranges::count(values, value) == 0) values.push_back(value);
        }
    }
    for (const auto& child : process.children) note(child);
}

bool RestlessVariables::contains(const Variable& variable) const {
    const auto known = values_.find(key_of(variable));
    return known != values_.end() && known->second.size() > most_steady_values(variable);
}

}  // namespace ranktop::wire
