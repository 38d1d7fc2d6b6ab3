#include "slurm/site.hpp"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "base/environment.hpp"
#include "base/host_name.hpp"
#include "base/text.hpp"
#include "base/typed_file.hpp"

namespace ranktop::slurm {
namespace {

using Settings = std::map<std::string, std::string, std::less<>>;

/// The first value of each key, by the key in lower case.
void read_settings(const std::string& path, Settings& settings, int depth = 0) {
    const auto text = read_typed_file(path);
    if (!text) return;
    for (const auto& line : typed_lines(*text)) {
        const auto words = split_words(line.text, " \t=");
        if (words.size() < 2) continue;
        const auto key = lower_case(words[0]);
        settings.emplace(key, words[1]);
        if (key != "include" || depth == 2) continue;
        read_settings(path_beside(path, words[1]), settings, depth + 1);
    }
}

std::string as_file_name(std::string text) {
    const auto unsafe = [](unsigned char letter) {
        return std::isalnum(letter) == 0 && letter != '@' && letter != '-';
    };
    std::ranges::replace_if(text, unsafe, '_');
    return text.substr(0, 120);
}

}  // namespace

Site Site::of_this_host() {
    const auto environment = Environment::of_this_process();
    const auto server = environment.text("SLURM_CONF_SERVER");
    Settings settings;
    read_settings(environment.text("SLURM_CONF"), settings);
    for (const auto* path : {"/etc/slurm/slurm.conf", "/etc/slurm-llnl/slurm.conf",
                             "/usr/local/etc/slurm.conf", "/run/slurm/conf/slurm.conf"}) {
        if (settings.empty() && server.empty()) read_settings(path, settings);
    }
    const auto controller =
        settings.contains("slurmctldhost") ? settings["slurmctldhost"] : settings["controlmachine"];
    Site site{.cluster = lower_case(settings["clustername"]), .slurm_user = user_id(settings["slurmuser"])};
    // With nothing to tell the cluster by, only viewers on one host can be sure to mean the same.
    const auto place = controller.empty() ? (server.empty() ? this_host_name() : server)
                                          : controller.substr(0, controller.find('('));
    site.key = as_file_name((site.cluster.empty() ? "slurm" : site.cluster) + "@" + place);
    return site;
}

std::string user_name(unsigned id) {
    const passwd* entry = ::getpwuid(id);
    return entry == nullptr ? std::to_string(id) : entry->pw_name;
}

std::optional<unsigned> user_id(std::string_view name) {
    if (name.empty()) return std::nullopt;
    const passwd* entry = ::getpwnam(std::string(name).c_str());
    return entry == nullptr ? parse_number<unsigned>(name) : entry->pw_uid;
}

}  // namespace ranktop::slurm
