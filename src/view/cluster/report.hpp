#pragma once

#include <functional>
#include <span>

#include "analysis/cluster/fit.hpp"
#include "model/cluster_feed.hpp"
#include "view/cluster/diagnosis.hpp"
#include "view/cluster/scene.hpp"
#include "view/text/text_style.hpp"

namespace ranktop::cluster {

/// What is printed when there is no screen.
struct Report {
    const FeedState& state;
    const Settings& settings;
    const Scene& scene;
    std::span<const Job* const> jobs;
    Time now = 0;
    /// With either of these, the text is about that alone.
    const Request* request = nullptr;
    const std::vector<Diagnosis>* diagnoses = nullptr;  ///< One for each job.
};

/// Takes the output in pieces.
using Print = std::function<Result<>(std::string_view)>;

Result<> write_text(const Report& report, const TextStyle& style, const Print& print);
Result<> write_json(const Report& report, const Print& print);

}  // namespace ranktop::cluster
