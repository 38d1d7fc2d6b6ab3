#include "view/flame/stack_lists.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/json_writer.hpp"
#include "base/unicode.hpp"
#include "view/text/profile/profile_phrases.hpp"

namespace ranktop {
namespace {

using Sums = std::map<SitePath, std::uint64_t>;

Sums sum_of_all_ranks(const Profile& profile, const Sites& sites) {
    Sums sums;
    for (const auto& [number, rank] : profile.ranks) sites.sum(rank, sums);
    return sums;
}

std::string folded_frame(Frame frame) {
    frame.qualified_name.clear();
    auto text = site_label(frame);
    std::ranges::replace(text, ';', ':');
    return text;
}

void write_frames(JsonWriter& json, const Sites& sites) {
    json.open_array();
    for (SiteId site = 0; site < sites.size(); ++site) {
        const auto& frame = sites[site];
        json.open_object().key("name").string(site_label(frame));
        if (const auto& file = frame.file.empty() ? frame.library : frame.file; !file.empty())
            json.key("file").string(file);
        if (frame.line) json.key("line").value(*frame.line);
        json.close_object();
    }
    json.close_array();
}

void write_sampled(JsonWriter& json, std::string_view name, const Sums& sums, double seconds_per_sample) {
    json.open_object().key("type").string("sampled").key("name").string(name).key("unit").string("seconds");
    json.key("samples").open_array();
    for (const auto& [path, samples] : sums) {
        json.open_array();
        for (const auto site : path) json.value(site);
        json.close_array();
    }
    json.close_array().key("weights").open_array();
    double total = 0;
    for (const auto& [path, samples] : sums) {
        const double weight = static_cast<double>(samples) * seconds_per_sample;
        json.value(weight);
        total += weight;
    }
    json.close_array().key("startValue").value(0).key("endValue").value(total).close_object();
}

}  // namespace

std::string folded_stacks(const Profile& profile, Detail detail) {
    const Sites sites(profile, detail);
    std::vector<std::string> frames;
    frames.reserve(sites.size());
    for (SiteId site = 0; site < sites.size(); ++site) frames.push_back(folded_frame(sites[site]));

    // Sites may read alike, as two files of one name do.
    std::map<std::string, std::uint64_t> lines;
    for (const auto& [path, samples] : sum_of_all_ranks(profile, sites)) {
        std::string line;
        for (const auto site : path) line.append(line.empty() ? "" : ";").append(frames[site]);
        lines[std::move(line)] += samples;
    }
    std::string text;
    for (const auto& [line, samples] : lines) text += fmt::format("{} {}\n", line, samples);
    return text;
}

std::string speedscope_json(const Profile& profile, Detail detail) {
    const Sites sites(profile, detail);
    const double seconds_per_sample = profile.seconds_per_sample();
    JsonWriter json;
    json.open_object().key("$schema").string("https://www.speedscope.app/file-format-schema.json");
    json.key("name").string(profile_title(profile)).key("exporter").string("ranktop");
    json.key("activeProfileIndex").value(0);
    write_frames(json.key("shared").open_object().key("frames"), sites);
    json.close_object().key("profiles").open_array();
    if (profile.ranks.size() != 1)
        write_sampled(json, "all ranks", sum_of_all_ranks(profile, sites), seconds_per_sample);
    for (const auto& [number, rank] : profile.ranks) {
        Sums sums;
        sites.sum(rank, sums);
        write_sampled(json, rank_title(number, rank), sums, seconds_per_sample);
    }
    json.close_array().close_object();
    return std::move(json).take() + '\n';
}

}  // namespace ranktop
