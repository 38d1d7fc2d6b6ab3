#include "model/host_list.hpp"

#include <algorithm>
#include <cctype>
#include <cstdint>

#include <fmt/core.h>

#include "base/text.hpp"

namespace ranktop {
namespace {

constexpr std::string_view digits = "0123456789";
constexpr std::size_t max_name_length = 255;

std::unexpected<Error> bad_list(std::string_view name, std::string_view reason,
                                std::string remedy = "write hosts like a,b or node[01-04]") {
    return fail(fmt::format("bad host list '{}': {}", name.substr(0, 80), reason), std::move(remedy));
}

std::unexpected<Error> too_many(std::string_view name) {
    return bad_list(name, fmt::format("it names more than {} hosts", max_hosts), "name only the job's hosts");
}

struct NumberRange {
    std::uint64_t low, high;
    std::size_t width;  ///< That of the low bound.
};

std::optional<NumberRange> parse_range(std::string_view range) {
    const auto dash = range.find('-');
    const auto low_text = trim(range.substr(0, dash));
    const auto low = parse_number<std::uint64_t>(low_text);
    const auto high =
        dash == std::string_view::npos ? low : parse_number<std::uint64_t>(trim(range.substr(dash + 1)));
    if (!low || !high || *high < *low || low_text.size() > 20) return std::nullopt;
    return NumberRange{*low, *high, low_text.size()};
}

/// The numbers inside one pair of brackets.
Result<std::vector<std::string>> expand_numbers(std::string_view name, std::string_view ranges) {
    std::vector<std::string> numbers;
    for (const auto text : split(ranges, ',')) {
        const auto range = parse_range(text);
        if (!range)
            return bad_list(name, fmt::format("'{}' is not a rising range of numbers", text.substr(0, 80)));
        const auto [low, high, width] = *range;
        if (high - low >= max_hosts - numbers.size()) return too_many(name);
        for (std::uint64_t step = 0; step <= high - low; ++step)
            numbers.push_back(fmt::format("{:0{}}", low + step, width));
    }
    return numbers;
}

Result<std::vector<std::string>> expand_name(std::string_view name) {
    std::vector<std::string> hosts{""};
    std::string_view rest = name;
    while (!rest.empty()) {
        const auto open = rest.find('[');
        const auto literal = rest.substr(0, open);
        if (hosts.back().size() + literal.size() > max_name_length)
            return bad_list(name, "a name is too long");
        for (auto& host : hosts) host += literal;
        if (open == std::string_view::npos) break;

        const auto close = rest.find(']', open);
        if (close == std::string_view::npos) return bad_list(name, "a bracket is not closed");
        RANKTOP_LET(numbers, expand_numbers(name, rest.substr(open + 1, close - open - 1)));
        if (hosts.size() * numbers.size() > max_hosts) return too_many(name);
        std::vector<std::string> longer;
        for (const auto& host : hosts) {
            for (const auto& number : numbers) longer.push_back(host + number);
        }
        hosts = std::move(longer);
        rest.remove_prefix(close + 1);
    }
    if (!is_host_name(std::ranges::max(hosts, {}, &std::string::size)))
        return bad_list(name, "that is not a host name");
    return hosts;
}

/// The length of the first name in `list`: separators inside brackets do not end it.
std::size_t name_length(std::string_view list) {
    bool in_brackets = false;
    for (std::size_t i = 0; i < list.size(); ++i) {
        if (list[i] == '[' || list[i] == ']') in_brackets = list[i] == '[';
        if (!in_brackets && (list[i] == ',' || whitespace.contains(list[i]))) return i;
    }
    return list.size();
}

std::uint64_t count_in_name(std::string_view name) {
    constexpr std::uint64_t beyond_any_limit = 1 << 30;
    std::uint64_t count = name.empty() ? 0 : 1;
    for (auto open = name.find('['); open != std::string_view::npos; open = name.find('[', open)) {
        const auto close = std::min(name.find(']', open), name.size());
        std::uint64_t numbers = 0;
        for (const auto text : split(name.substr(open + 1, close - open - 1), ',')) {
            if (const auto range = parse_range(text))
                numbers += std::min(range->high - range->low, beyond_any_limit) + 1;
        }
        count = std::min(count * std::min(numbers, beyond_any_limit), beyond_any_limit);
        open = close;
    }
    return count;
}

std::string_view take_name(std::string_view& list) {
    const auto name = list.substr(0, name_length(list));
    list.remove_prefix(std::max<std::size_t>(name.size(), 1));
    return name;
}

struct NumberedName {
    std::string_view prefix;
    std::string_view number;
};

NumberedName split_number(std::string_view host) {
    const auto start = host.find_last_not_of(digits) + 1;
    if (is_ip_address(host) || host.size() - start > 18) return {host, {}};
    return {host.substr(0, start), host.substr(start)};
}

bool follows(std::string_view number, std::string_view previous) {
    const bool is_as_wide =
        number.size() == previous.size() || (number.size() > previous.size() && number[0] != '0');
    return is_as_wide && *parse_number<std::uint64_t>(number) == *parse_number<std::uint64_t>(previous) + 1;
}

std::string bracket(std::span<const NumberedName> names) {
    std::vector<std::string> ranges;
    for (std::size_t first = 0, last = 0; first < names.size(); first = ++last) {
        while (last + 1 < names.size() && follows(names[last + 1].number, names[last].number)) ++last;
        ranges.push_back(first == last ? std::string(names[first].number)
                                       : fmt::format("{}-{}", names[first].number, names[last].number));
    }
    return fmt::format("{}[{}]", names.front().prefix, join(ranges, ","));
}

}  // namespace

Result<std::vector<std::string>> expand_hosts(std::string_view list) {
    std::vector<std::string> hosts;
    while (!list.empty()) {
        const auto name = take_name(list);
        if (name.empty()) continue;
        RANKTOP_LET(expanded, expand_name(name));
        if (hosts.size() + expanded.size() > max_hosts) return too_many(name);
        std::ranges::move(expanded, std::back_inserter(hosts));
    }
    return hosts;
}

std::uint64_t count_hosts(std::string_view list) {
    std::uint64_t count = 0;
    while (!list.empty()) count += count_in_name(take_name(list));
    return count;
}

std::string compress_hosts(std::span<const std::string> hosts) {
    std::vector<NumberedName> names;
    for (const auto& host : hosts) names.push_back(split_number(host));
    std::vector<std::string> pieces;
    for (std::size_t begin = 0, end = 1; begin < names.size(); begin = end++) {
        while (end < names.size() && !names[begin].number.empty() && !names[end].number.empty() &&
               names[end].prefix == names[begin].prefix) {
            ++end;
        }
        pieces.push_back(end - begin == 1 ? hosts[begin]
                                          : bracket(std::span(names).subspan(begin, end - begin)));
    }
    return join(pieces, ",");
}

bool is_host_name(std::string_view name) {
    const auto plain = [](unsigned char c) {
        return std::isalnum(c) != 0 || std::string_view("._-:").contains(static_cast<char>(c));
    };
    const auto parts = split(name, '@');
    return name.size() <= max_name_length && parts.size() <= 2 &&
           std::ranges::all_of(parts, [&](std::string_view part) {
               return !part.empty() && part.front() != '-' && std::ranges::all_of(part, plain);
           });
}

bool is_ip_address(std::string_view name) {
    if (std::ranges::count(name, ':') >= 2) return true;
    return std::ranges::count(name, '.') == 3 &&
           name.find_first_not_of("0123456789.") == std::string_view::npos;
}

std::string short_host_name(std::string_view name) {
    name.remove_prefix(name.find('@') + 1);
    return lower_case(is_ip_address(name) ? name : name.substr(0, name.find('.')));
}

}  // namespace ranktop
