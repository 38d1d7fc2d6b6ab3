#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "view/text/stacks/rows.hpp"
#include "view/tui/scene.hpp"

namespace ranktop::tui {

/// What goes in one box.
struct Column {
    Line title;
    Line badge;  ///< At the right of the title.
    Line subtitle;
    Ink ink = Ink::accent;
    std::vector<Row> rows;
};

/// One way to show a scene, which must outlive it. Columns are made only when they come into sight.
class View {
public:
    struct Place {
        std::size_t column = 0;
        int rank = 0;  ///< The one that the rows there bear.
    };

    View() = default;
    View(const View&) = delete;
    View& operator=(const View&) = delete;
    virtual ~View() = default;

    [[nodiscard]] virtual std::size_t column_count() const = 0;
    [[nodiscard]] virtual Column column(std::size_t index, const RowOptions& options) const = 0;

    /// A few cells that name a column while it is out of sight.
    [[nodiscard]] virtual Line tag(std::size_t index, const Glyphs& glyphs) const = 0;

    /// Equal for columns whose rows read the same, so that a search need try only one. Nothing if unknown.
    [[nodiscard]] virtual std::optional<std::size_t> likeness(std::size_t /*index*/,
                                                              const RowOptions& /*options*/) const {
        return std::nullopt;
    }

    /// The rank that stands for a column.
    [[nodiscard]] virtual int rank_at(std::size_t index) const = 0;

    /// Where a rank is shown, or else a place near it. There must be a column.
    [[nodiscard]] virtual Place place_of(int rank) const = 0;
};

/// `chosen` holds the ranks that the user picked. It is empty when they picked none.
std::unique_ptr<View> make_groups_view(const Scene& scene, const RankSet& chosen);
std::unique_ptr<View> make_tree_view(const Scene& scene, const RankSet& chosen);
std::unique_ptr<View> make_ranks_view(const Scene& scene, const RankSet& chosen);

struct ViewKind {
    std::string_view name;
    std::unique_ptr<View> (*make)(const Scene&, const RankSet&);
    bool subtitles = true;
    bool side_by_side = true;  ///< Otherwise its columns are pages, each as wide as the screen.
};

/// The keys 1, 2, 3 and so on select them in this order.
inline constexpr std::array view_kinds{
    ViewKind{"groups", make_groups_view},
    ViewKind{"tree", make_tree_view, false, false},
    ViewKind{"ranks", make_ranks_view},
    // A table is drawn in its place. The groups behind it keep the selection.
    ViewKind{"usage", make_groups_view, false, false},
};
inline constexpr std::size_t tree_view_index = 1;
inline constexpr std::size_t ranks_view_index = 2;
inline constexpr std::size_t usage_view_index = 3;

}  // namespace ranktop::tui
