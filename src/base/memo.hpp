#pragma once

#include <memory>
#include <utility>
#include <vector>

namespace ranktop {

/// Keeps what has been worked out about its owner, which must not change afterwards.
class Memo {
public:
    /// Calls `make` the first time only. Each lambda in the source has an entry of its own, so its result
    /// must depend on nothing but the owner.
    template <typename Make>
    const auto& of(Make make) const {
        using Value = decltype(make());
        static char key = 0;  // Not const, or the linker might merge those of all lambdas.
        for (const auto& [known, value] : values_) {
            if (known == &key) return *static_cast<const Value*>(value.get());
        }
        auto value = std::make_shared<const Value>(make());
        values_.emplace_back(&key, value);
        return *value;
    }

private:
    mutable std::vector<std::pair<const void*, std::shared_ptr<const void>>> values_;
};

}  // namespace ranktop
