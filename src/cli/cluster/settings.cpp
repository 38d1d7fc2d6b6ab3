#include "cli/cluster/settings.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/own_file.hpp"
#include "base/text.hpp"
#include "cli/cluster/config.hpp"
#include "cli/output.hpp"
#include "model/cluster_units.hpp"

namespace ranktop::cli {
namespace {

using namespace std::chrono_literals;

template <typename Choice>
Result<> read_choice(std::string_view word, const std::vector<std::string_view>& words, Choice& choice) {
    const auto found = std::ranges::find(words, lower_case(word));
    if (found == words.end())
        return fail(fmt::format("'{}' is not a choice", word), "use " + join(words, ", "));
    choice = static_cast<Choice>(found - words.begin());
    return {};
}

template <typename Value>
Result<> assign(Result<Value> value, Value& place) {
    if (!value) return std::unexpected(value.error());
    place = std::move(*value);
    return {};
}

template <typename Value>
Result<> assign(std::optional<Value> value, Value& place, std::string_view text, std::string_view wanted) {
    if (!value) return fail(fmt::format("'{}' is not {}", text, wanted));
    place = *value;
    return {};
}

Result<> add_publishers(std::string_view names, std::vector<unsigned>& publishers) {
    for (const auto name : split_words(names, ", ")) {
        RANKTOP_TRY(assign(slurm::user_id(name), publishers.emplace_back(), name, "a user of this host"));
    }
    return {};
}

Result<Duration> parse_refresh(std::string_view text) {
    Arguments one;
    one.add("refresh", std::string(text));
    return one.duration("refresh", {0, 3600}, {});
}

/// What a config file and a flag of the same name can both say.
Result<> set(const std::string& key, std::string_view value, ClusterSettings& settings) {
    auto& [view, feed] = settings;
    if (trim(value).empty()) return fail(key + " is empty", "give it a value");
    if (key == "columns") return assign(cluster::parse_columns(value), view.columns);
    if (key == "sort") return assign(cluster::Order::parse(value), view.order);
    if (key == "mode") return read_choice(value, {"gpu", "memory", "cpu", "info"}, view.mode);
    if (key == "map") return read_choice(value, {"auto", "rows", "dense", "none"}, view.density);
    if (key == "refresh") return assign(parse_refresh(value), feed.refresh);
    if (key == "publisher") return add_publishers(value, feed.publishers);
    if (key == "cpus-per-gpu")
        return assign(parse_number<int>(value), view.needs.cpus, value, "a whole number");
    if (key == "memory-per-gpu")
        return assign(cluster::parse_memory(value), view.needs.memory, value, "an amount of memory");
    if (key == "filter") {
        view.chosen = value;
    } else if (key == "site-dir") {
        feed.site_folders.emplace_back(value);
    } else if (key == "cache-dir") {
        const auto home = value.starts_with("~/") ? Environment::of_this_process().text("HOME") : "";
        feed.folders.insert(feed.folders.begin(), home + std::string(value.substr(home.empty() ? 0 : 1)));
        feed.site_folders.push_back(feed.folders.front());
    } else {
        return fail(fmt::format("there is no setting '{}'", key.substr(0, 80)),
                    "use refresh, site-dir, publisher, cache-dir, columns, sort, filter, mode, map, "
                    "cpus-per-gpu or memory-per-gpu");
    }
    return {};
}

/// `$XDG_…_HOME/ranktop`, or that below the home folder. Empty with neither.
std::string own_folder(std::string_view variable, std::string_view below_home) {
    const auto environment = Environment::of_this_process();
    if (const auto folder = environment.text(variable); folder.starts_with('/')) return folder + "/ranktop";
    return environment.has("HOME") ? fmt::format("{}/{}/ranktop", environment.text("HOME"), below_home) : "";
}

/// Empty if another user has taken its name.
std::string folder_in_tmp() {
    const auto folder = fmt::format("/tmp/ranktop-{}", ::geteuid());
    struct stat status{};
    return ::lstat(folder.c_str(), &status) != 0 || is_private(folder, S_IFDIR) ? folder : "";
}

Result<> read_files(const Arguments& typed, ClusterSettings& settings) {
    std::vector<std::string> paths(typed.all("--config").begin(), typed.all("--config").end());
    if (paths.empty()) {
        const auto site = Environment::of_this_process().text("RANKTOP_CLUSTER_CONFIG");
        const auto own = own_folder("XDG_CONFIG_HOME", ".config") + "/cluster.conf";
        paths = {site.empty() ? "/etc/ranktop/cluster.conf" : site};
        if (const auto trusted = follow_own_links(own); trusted)
            paths.push_back(own);
        else
            report(
                {"a config file is ignored: " + trusted.error().cause, "to use it, give it with --config"});
        std::erase_if(paths, [&](const std::string& path) {
            return path != site && ::access(path.c_str(), F_OK) != 0;
        });
    }
    for (const auto& path : paths) {
        RANKTOP_TRY(read_cluster_config(
            path, settings.view,
            [&](const std::string& key, std::string_view value) { return set(key, value, settings); }));
    }
    return {};
}

Result<> read_flags(const Arguments& typed, ClusterSettings& settings) {
    auto& view = settings.view;
    for (const std::string key :
         {"columns", "sort", "mode", "map", "publisher", "filter", "site-dir", "cache-dir"}) {
        for (const auto& value : typed.all("--" + key))
            RANKTOP_TRY(of_flag("--" + key, set(key, value, settings)));
    }
    for (const std::string key : {"user", "account", "partition", "qos", "state", "text"}) {
        for (const auto& value : typed.all("--" + key))
            RANKTOP_TRY(of_flag("--" + key, view.filter.add(key, value)));
    }
    view.unfolded = typed.has("--unfold");
    if (typed.has("--mine") || typed.has("--why")) {
        view.filter.mine = typed.has("--filter");
        if (!view.filter.mine) view.chosen = "me";
    }
    if (view.chosen.empty() || view.chosen == "all" || cluster::choice_named(view, view.chosen) != nullptr)
        return {};
    std::string names = "all, me";
    for (const auto& choice : view.choices) names += ", " + choice.name;
    return bad_usage(fmt::format("there is no filter '{}'", view.chosen),
                     "use one of these, or add it to the config file: " + names);
}

}  // namespace

Result<ClusterSettings> read_cluster_settings(const Options& options) {
    const auto& typed = options.typed;
    ClusterSettings settings{.view = {.viewer = {slurm::user_name(::geteuid()), ::geteuid()}},
                             .feed = {.refresh = 30s, .timeout = options.timeout}};
    auto& feed = settings.feed;
    feed.folders = {own_folder("XDG_CACHE_HOME", ".cache"), folder_in_tmp()};
    std::erase(feed.folders, "");
    RANKTOP_TRY(read_files(typed, settings));
    RANKTOP_TRY(read_flags(typed, settings));
    if (typed.has("--refresh")) feed.refresh = options.refresh;
    if (typed.has("--serve")) {
        RANKTOP_LET(folder, typed.text("--serve"));
        feed.serve = true;
        feed.folders = {folder};
        feed.site_folders.clear();
    }
    return settings;
}

}  // namespace ranktop::cli
