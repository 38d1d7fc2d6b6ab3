#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "view/cluster/scene.hpp"

namespace ranktop::cli {

/// Reads the sections `[group NAME]` and `[filter NAME]` of a config file into `settings`, where they replace
/// those of the same name, and hands each `key = value` before them to `set`. Errors name the file and line.
Result<> read_cluster_config(
    const std::string& path, cluster::Settings& settings,
    const std::function<Result<>(const std::string& key, std::string_view value)>& set);

}  // namespace ranktop::cli
