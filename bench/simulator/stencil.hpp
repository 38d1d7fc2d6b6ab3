#pragma once

#include <string>
#include <vector>

// Encoding the replies of 12,500 agents would take far longer than reading them. So one real encoder serves
// many hosts: its replies hold marks wherever a rank's number goes, and each host fills in its own.
namespace ranktop::simulator {

/// For the host's rank at `place`, which may also be -1 for the rank before its first.
int rank_mark(int place);
/// The same as seven digits within a text.
std::string rank_text_mark(int place);

class Stencil {
public:
    explicit Stencil(std::string message);

    /// Valid until the next call. Ranks go round at `size`.
    const std::string& filled(int first_rank, int size);

private:
    enum class Form { integer, real, text };
    struct Gap {
        std::size_t at = 0;
        std::size_t length = 0;
        Form form = Form::integer;
        int place = 0;
    };

    std::string message_;
    std::vector<Gap> gaps_;
};

}  // namespace ranktop::simulator
