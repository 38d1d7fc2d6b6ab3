#pragma once

#include <span>

#include "view/text/stacks/rows.hpp"

namespace ranktop {

/// Sets rows as lines, with the places of frames in one column where there is room, and their source in
/// another where there is plenty.
class RowLayout {
public:
    /// `rows` are those that should line up. With a width of `unlimited`, only very long C++ names are
    /// shortened.
    RowLayout(std::span<const Row> rows, int width, const Glyphs& glyphs);

    /// At most as wide as the layout.
    [[nodiscard]] Line line(const Row& row) const;

private:
    [[nodiscard]] Line name(const Row& row, int room) const;
    [[nodiscard]] Line wide_name(const Row& row) const;
    [[nodiscard]] Line frame_line(const Row& row, int indent) const;
    [[nodiscard]] Line long_place(const Frame& frame) const;

    int width_;
    int place_column_ = 0;
    int source_column_ = 0;
    const Glyphs* glyphs_;
};

/// `/abs/train.py:41`, in its file's colour. For a native frame without a file, its library.
Line full_place(const Frame& frame);

/// The qualified name if it is known.
std::string_view full_name(const Frame& frame);

}  // namespace ranktop
