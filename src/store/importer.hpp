#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/mpiptop.hpp"
#include "store/packer.hpp"
#include "store/reader.hpp"
#include "store/text_lines.hpp"

namespace ranktop::store {

/// Makes a recording in memory of a file that is not laid out as we write it: one by mpiptop, or one of ours
/// that has been decompressed or compressed anew.
class Importer {
public:
    /// It does not own the descriptor.
    Importer(int descriptor, const std::string& path, Marker marker);

    /// Converts the lines that have come since the last call. Fails if the file is no recording.
    Result<> update();

    [[nodiscard]] const std::string& bytes() const { return bytes_; }
    [[nodiscard]] bool is_mpiptop() const { return kind_ == Kind::mpiptop; }
    [[nodiscard]] std::vector<Error> problems() const;

private:
    enum class Kind { undecided, ours, mpiptop };

    Result<> take(std::string_view text);
    Result<> decide(JsonValue first_line);
    Result<> take_mpiptop(JsonValue line);
    void note_damage(const Error& error);

    TextLines lines_;
    Marker marker_;
    Kind kind_ = Kind::undecided;
    bool given_up_ = false;
    MpiptopParser mpiptop_;
    Compressor compressor_;
    Packer packer_{{}, Duration::max()};
    std::string bytes_;
    std::vector<Error> problems_;
    std::size_t damaged_lines_ = 0;
};

}  // namespace ranktop::store
