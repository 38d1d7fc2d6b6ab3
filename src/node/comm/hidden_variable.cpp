#include "node/comm/hidden_variable.hpp"

namespace ranktop::comm {
namespace {

constexpr std::size_t words_per_read = 8192;
constexpr std::size_t overlap = 8;
constexpr Address max_variables_size = Address{64} << 20;

std::optional<Address> search(Memory& memory, Address start, Address end,
                              const HiddenVariable::Recognise& recognise) {
    end = std::min(end, start + max_variables_size);
    for (Address at = start; at < end; at += (words_per_read - overlap) * word) {
        const auto words =
            fetch_array<Address>(memory, at, std::min<Address>(words_per_read, (end - at) / word));
        if (const auto variable = recognise(at, words)) return variable;
    }
    return std::nullopt;
}

}  // namespace

Address HiddenVariable::find(Memory& memory, const Recognise& recognise) {
    auto& file = *library_.file;
    auto& learnt = file.learnt.at(index_);
    const Address start = library_.start;
    if (learnt == 0 && backoff_.is_due()) {
        if (const auto found =
                search(memory, start + file.variables_start, start + file.variables_end, recognise))
            learnt = *found - start;
        else
            backoff_.postpone();
    }
    return learnt == 0 ? 0 : start + learnt;
}

}  // namespace ranktop::comm
