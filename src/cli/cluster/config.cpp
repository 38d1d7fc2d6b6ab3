#include "cli/cluster/config.hpp"

#include <grp.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/typed_file.hpp"

namespace ranktop::cli {
namespace {

using cluster::Filter;

constexpr std::size_t max_sections = 100;

std::string_view unquoted(std::string_view text) {
    text = trim(text);
    for (const auto& [open, close] :
         {std::pair<std::string_view, std::string_view>{"\"", "\""}, {"'", "'"}, {"“", "”"}}) {
        if (text.size() >= open.size() + close.size() && text.starts_with(open) && text.ends_with(close))
            return text.substr(open.size(), text.size() - open.size() - close.size());
    }
    return text;
}

/// A group that this host lacks has no members: a site's file may serve several clusters.
void look_up_groups(Filter& filter) {
    for (const auto& name : filter.unix_groups) {
        const auto number = parse_number<unsigned>(name);
        const group* entry = number ? ::getgrgid(*number) : ::getgrnam(name.c_str());
        if (number) filter.group_ids.insert(*number);
        if (entry == nullptr) continue;
        filter.group_ids.insert(entry->gr_gid);
        for (char** member = entry->gr_mem; *member != nullptr; ++member)
            filter.group_members.insert(*member);
    }
}

void put(const Filter& filter, std::vector<Filter>& filters) {
    const auto same = std::ranges::find(filters, filter.name, &Filter::name);
    (same == filters.end() ? filters.emplace_back() : *same) = filter;
}

struct Section {
    bool is_group = false;
    Filter filter;
};

Result<Section> parse_heading(std::string_view line) {
    const auto inner = trim(line.substr(1, line.size() - 2));
    const auto kind = lower_case(inner.substr(0, inner.find_first_of(" \t.:")));
    const auto name = kind.size() < inner.size() ? unquoted(inner.substr(kind.size() + 1)) : "";
    if (!line.ends_with(']') || (kind != "group" && kind != "filter") || name.empty())
        return fail(fmt::format("'{}' is not a heading", line.substr(0, 80)),
                    "write it like [group students] or [filter prod]");
    return Section{kind == "group", {.name = std::string(name)}};
}

Result<> read_line(std::string_view line, std::vector<Section>& sections, const auto& set) {
    line = trim(line.substr(0, std::min(line.find(" ; "), line.find("\t;"))));
    if (line.starts_with(';')) return {};
    if (line.starts_with('[')) {
        if (sections.size() == max_sections)
            return fail(fmt::format("there are more than {} sections", max_sections));
        RANKTOP_LET(section, parse_heading(line));
        sections.push_back(std::move(section));
        return {};
    }
    const auto equals = line.find_first_of("=:");
    if (equals == std::string_view::npos)
        return fail(fmt::format("'{}' is not a setting", line.substr(0, 80)), "write it like: key = value");
    auto key = lower_case(trim(line.substr(0, equals)));
    std::ranges::replace(key, '_', '-');
    const auto value = unquoted(line.substr(equals + 1));
    return sections.empty() ? set(key, value) : sections.back().filter.add(key, value);
}

}  // namespace

Result<> read_cluster_config(const std::string& path, cluster::Settings& settings,
                             const std::function<Result<>(const std::string&, std::string_view)>& set) {
    RANKTOP_LET(text, read_typed_file(path));
    std::vector<Section> sections;
    for (const auto& line : typed_lines(text)) {
        if (const auto read = read_line(line.text, sections, set); !read)
            return fail(fmt::format("{}, line {}: {}", path, line.number, read.error().cause),
                        read.error().remedy);
    }
    for (auto& [is_group, filter] : sections) {
        look_up_groups(filter);
        put(filter, settings.choices);
        if (is_group) put(filter, settings.groups);
    }
    return {};
}

}  // namespace ranktop::cli
