#include "wire/probe_codec.hpp"

#include "wire/alone.hpp"

namespace ranktop::wire {

RANKTOP_FIELDS(Fact, kind, name, text, members, secret_tag)
RANKTOP_FIELDS(ProbeOrder, clock_only, full, import_torch, python, salt)
RANKTOP_FIELDS(ProbeAnswer, facts, clock_seconds)
RANKTOP_LAST_VALUE(Fact::Kind, record)

std::string encode(const ProbeOrder& order) {
    return encode_alone(order);
}

Result<ProbeOrder> decode_probe_order(std::string_view bytes) {
    return decode_alone<ProbeOrder>(bytes);
}

std::string encode(const ProbeAnswer& answer) {
    return encode_alone(answer);
}

Result<ProbeAnswer> decode_probe_answer(std::string_view bytes) {
    return decode_alone<ProbeAnswer>(bytes);
}

}  // namespace ranktop::wire
