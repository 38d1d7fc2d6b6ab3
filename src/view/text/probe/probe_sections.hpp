#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/probe_report.hpp"

namespace ranktop {

/// A part of an environment report, for text and for Markdown. Its text is not yet printable.
struct ProbeSection {
    struct Entry {
        std::string label;
        std::string value;
    };

    std::string title;
    std::vector<Entry> entries;
    std::vector<std::string> matrix;  ///< Lines that keep their layout.
};

/// The libraries are those of its first rank. Sections with nothing to say are left out.
std::vector<ProbeSection> sections_of_host(const Fact& facts);

/// The ranks, grouped by interpreter and NCCL. It has no entries if there are none.
ProbeSection section_of_ranks(std::span<const HostReport> reports);

/// The lines of a text whose cells are parted by tabs, with its columns aligned and without escape codes.
std::vector<std::string> aligned_lines(std::string_view table);

}  // namespace ranktop
