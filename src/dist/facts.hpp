#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "dist/devices.hpp"
#include "dist/place.hpp"

namespace ranktop::dist {

/// A value by the name that it has in `ranktop env` and in the library.
struct Fact {
    std::string_view name;
    std::variant<std::monostate, int, std::string, Hosts> value;
    std::string source;
    bool assumed = false;
};

using Facts = std::vector<Fact>;

// In groups, by what must be read for them: a bad host list keeps nobody from learning a rank.
Facts position_facts(const Position& position);
Facts layout_facts(const Place& place);
Facts site_facts(const Environment& environment, const std::string& host);
Facts device_facts(const Devices& devices);

/// `[host][device=cuda][node=0/1][local_rank=3/3][rank=03/15]`, as long on every rank. After each slash
/// stands the highest number.
std::string rank_line(const Place& place, std::string_view device_type);

}  // namespace ranktop::dist
