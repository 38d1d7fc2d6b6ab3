#include "base/environment.hpp"

#include <unistd.h>

#include "base/text.hpp"

namespace ranktop {

Environment::Environment(std::string_view block) {
    for (const auto entry : split(block, '\0')) {
        if (entry.contains('=')) entries_.emplace_back(entry);
    }
}

Environment Environment::of_this_process() {
    Environment environment;
    for (char** entry = environ; *entry != nullptr; ++entry) environment.entries_.emplace_back(*entry);
    return environment;
}

std::optional<std::string_view> Environment::get(std::string_view name) const {
    for (const std::string_view entry : entries_) {
        if (entry.size() > name.size() + 1 && entry[name.size()] == '=' && entry.starts_with(name)) {
            return entry.substr(name.size() + 1);
        }
    }
    return std::nullopt;
}

void Environment::set(std::string_view name, std::string_view value) {
    auto entry = std::string(name) + '=';
    remove_prefixed(entry);
    entries_.push_back(entry.append(value));
}

void Environment::remove_prefixed(std::string_view prefix) {
    std::erase_if(entries_, [&](const std::string& entry) { return entry.starts_with(prefix); });
}

}  // namespace ranktop
