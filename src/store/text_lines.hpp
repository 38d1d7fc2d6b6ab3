#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "store/frames.hpp"

namespace ranktop::store {

/// The lines of a text file that may be growing, and may be compressed with zstd as a whole. Blank lines,
/// comments and a byte order mark are passed over.
class TextLines {
public:
    /// It does not own the descriptor. `path` is that of the same file.
    TextLines(int descriptor, const std::string& path);

    /// The next line, valid until the next call. Nothing at the end, where `rest` may hold one without its
    /// newline. Fails for one over `limit`, for an absurd expansion, and for damage.
    Result<std::optional<std::string_view>> next(std::size_t limit);

    [[nodiscard]] std::string_view rest() const;
    void drop_rest() { start_ = searched_ = text_.size(); }

    /// Of the line last given, from 1.
    [[nodiscard]] std::size_t number() const { return number_; }
    [[nodiscard]] bool is_cut_frame() const { return in_frame_; }

private:
    Result<bool> fill();
    Result<bool> expand();
    Result<bool> read_more(std::string& into);

    int descriptor_;
    std::uint64_t offset_ = 0;
    std::string text_;
    std::size_t start_ = 0;     ///< Of the next line.
    std::size_t searched_ = 0;  ///< No line ends between the start and this.
    std::size_t number_ = 0;

    Decompressor stream_{nullptr, nullptr};  ///< Null for plain text.
    std::string compressed_;
    std::uint64_t expanded_ = 0;
    bool in_frame_ = false;
};

}  // namespace ranktop::store
