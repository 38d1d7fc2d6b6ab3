#pragma once

#include <compare>
#include <cstddef>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "analysis/folds.hpp"
#include "analysis/variables.hpp"
#include "model/snapshot.hpp"
#include "view/text/line.hpp"

namespace ranktop {

/// A `fold` stands for library frames or repeats, and a `skip` for whatever had no room. The cursor passes
/// over a `remark`, a `parting` and a `blank`.
enum class RowKind { frame, fold, skip, variable, text, remark, parting, blank };

/// Names a row from one snapshot to the next.
struct RowId {
    std::size_t section = 0;  ///< Which stack, or which block of text.
    std::size_t depth = 0;    ///< Of its first frame, or its place in the block.
    RowKind kind = RowKind::frame;
    std::size_t item = 0;  ///< Among the variables of a frame.

    auto operator<=>(const RowId&) const = default;
};

/// One line of a group's body, as both `once` and the screen show it. It points into the snapshot.
struct Row {
    RowId id;
    int rank = 0;                        ///< The lowest rank that it speaks of.
    std::span<const FrameRef> frames;    ///< Its frame, or those that a closed fold or skip hides.
    Stack stack;                         ///< Keeps `frames` alive, as a steady stack is not in the snapshot.
    Line text;                           ///< Empty for a frame, which is laid out only when it is shown.
    std::string guide;                   ///< Indentation and tree lines that go before it.
    const SourceLine* source = nullptr;  ///< Of its frame, if that is known.
    bool innermost = false;
    bool focus = false;  ///< The frame of its stack that the user will want first.

    [[nodiscard]] bool selectable() const { return id.kind <= RowKind::text; }
    [[nodiscard]] bool foldable() const { return id.kind == RowKind::fold || id.kind == RowKind::skip; }
};

/// `brief` is a few that differ under each frame, and all under the selected one.
enum class Variables { none, brief, all };

struct RowOptions {
    const Glyphs* glyphs = &ascii_glyphs;
    bool threads = false;
    bool details = false;
    bool children = true;
    bool tasks = false;
    Variables variables = Variables::none;
    bool exhaustive = false;   ///< List every rank, name and pid, where the screen would sum them up.
    int width = unlimited;     ///< Prose wraps at it.
    std::size_t partings = 3;  ///< More marks in one stack would hide the frames between them.
    Folding folding = Folding::repeats;
    int run_limit =
        unlimited;  ///< A run of frames in which no stack parts skips its middle beyond so many rows.
    std::set<RowId> opened;  ///< The folds and skips that show what they hold, or hide it if they start open.
    std::optional<RowId> selected;

    /// For a list of ranks within a line.
    [[nodiscard]] int label_width() const { return exhaustive ? unlimited : 24; }
};

/// Appends rows to a list.
class RowWriter {
public:
    /// The first three must outlive the writer. Its rows bear `rank`.
    RowWriter(std::vector<Row>& rows, const Snapshot& snapshot, const RowOptions& options, int rank = 0)
        : rows_(&rows), snapshot_(&snapshot), options_(&options), rank_(rank) {}

    [[nodiscard]] const RowOptions& options() const { return *options_; }
    [[nodiscard]] const Glyphs& glyphs() const { return *options_->glyphs; }

    [[nodiscard]] std::string_view guide() const { return guide_; }

    /// A writer to the same list, for rows of another section, with `guide` added to their guide.
    [[nodiscard]] RowWriter nested(std::size_t section, std::string_view guide = {}) const;

    /// A writer for the rows of one branch of a tree.
    [[nodiscard]] RowWriter for_branch(int rank, std::string guide) const;

    void add_line(Line line, RowKind kind = RowKind::text);

    /// Wraps it, indenting later lines.
    void add_prose(const Line& line, int indent = 0);

    /// A blank row, unless it would be the first.
    void add_gap();

    /// The frames from `begin` up to `end`, with the source of the user's innermost one, and their variables.
    void add_frames(const Stack& stack, std::size_t begin, std::size_t end,
                    std::span<const Spread> variables = {});

    /// A fold for the first frames of a forked process, which are not its own work.
    void add_inherited(const Stack& stack, std::size_t count);

    /// A fold for the frames from `begin` on, which `rank` has and its group leaves out. It starts open
    /// unless they are below a waiting call.
    void add_left_out(const Stack& stack, std::size_t begin, int rank);

private:
    Row& add(RowKind kind, std::size_t depth);
    bool add_fold(RowKind kind, const Stack& stack, const Stretch& stretch, const std::string& words,
                  bool starts_open = false);
    void add_stretch(const Stack& stack, const Stretch& stretch, std::size_t focus,
                     std::span<const Spread> variables);
    void add_variables(std::size_t depth, std::span<const Spread> variables);

    std::vector<Row>* rows_;
    const Snapshot* snapshot_;
    const RowOptions* options_;
    std::size_t section_ = 0;
    std::size_t lines_ = 0;
    int rank_;
    std::string guide_;
};

}  // namespace ranktop
