#include "node/python/layout.hpp"

#include <array>

#include <fmt/core.h>

namespace ranktop::python {
namespace {

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is a member.
#define FIELD(name, ...) constexpr std::array name##_row{__VA_ARGS__};
#define PUBLISHED(name, ...)
#include "node/python/layouts.inc"
#undef FIELD
#undef PUBLISHED

constexpr std::size_t column_count = release_row.size();

struct Row {
    int Layout::* field;
    std::array<int, column_count> columns;
};

constexpr std::array field_rows{
#define FIELD(name, ...) Row{&Layout::name, name##_row},
#define PUBLISHED(name, ...)
#include "node/python/layouts.inc"
#undef FIELD
#undef PUBLISHED
};
static_assert(field_rows.size() * sizeof(int) == sizeof(Layout), "the table must set every member");

constexpr std::array published_rows{
#define FIELD(name, ...)
#define PUBLISHED(name, ...) Row{&Layout::name, {__VA_ARGS__}},
#include "node/python/layouts.inc"
#undef FIELD
#undef PUBLISHED
};
// NOLINTEND(bugprone-macro-parentheses)

// No structure of CPython is nearly this large.
constexpr std::uint64_t max_offset = 1 << 24;

Result<std::size_t> column_for(Version version) {
    const auto release = static_cast<int>(version.hex >> 8);
    std::optional<std::size_t> best;
    for (std::size_t i = 0; i < column_count; ++i) {
        const bool is_kin =
            release_row[i] >> 8 == release >> 8 && (free_threaded_row[i] != 0) == version.free_threaded;
        if (is_kin && (!best || release_row[i] <= release)) best = i;
    }
    if (best) return *best;
    return fail(fmt::format("runs Python {}, and this ranktop reads only 3.{} to 3.{}", version.text(),
                            (release_row.front() >> 8) & 0xff, (release_row.back() >> 8) & 0xff),
                "upgrade ranktop");
}

Layout layout_in(std::size_t column) {
    Layout layout{};
    for (const auto& row : field_rows) layout.*row.field = row.columns[column];
    return layout;
}

}  // namespace

std::string Version::text() const {
    auto text = fmt::format("{}.{}.{}", hex >> 24, minor(), (hex >> 8) & 0xff);
    constexpr std::array<std::string_view, 3> levels{"a", "b", "rc"};
    if (const std::size_t level = ((hex >> 4) & 0xf) - 0xa; level < levels.size())
        text += fmt::format("{}{}", levels[level], hex & 0xf);
    return free_threaded ? text + "t" : text;
}

Result<Layout> layout_for(Version version) {
    RANKTOP_LET(column, column_for(version));
    return layout_in(column);
}

Result<Layout> published_layout(Version version, target::PageCache& memory, Address runtime) {
    RANKTOP_LET(column, column_for(version));
    auto layout = layout_in(column);
    for (const auto& row : published_rows) {
        if (row.columns[column] == Layout::absent) continue;
        const auto offset = memory.get<std::uint64_t>(runtime + row.columns[column]).value_or(max_offset);
        if (offset >= max_offset)
            return fail(fmt::format("runs a build of Python {} with an unknown layout", version.text()),
                        "upgrade ranktop, or use a final release of Python");
        layout.*row.field = static_cast<int>(offset);
    }
    return layout;
}

}  // namespace ranktop::python
