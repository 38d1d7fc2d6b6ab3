#pragma once

#include <memory>
#include <unordered_map>

#include "analysis/cluster/limits.hpp"
#include "analysis/cluster/listing.hpp"
#include "analysis/cluster/occupancy.hpp"
#include "view/text/ink.hpp"

namespace ranktop::cluster {

enum class Mode { gpu, memory, cpu, info };
/// A row for each node, or a character for each. `automatic` goes by their number.
enum class Density { automatic, rows, dense, none };

/// What the flags and the config files say.
struct Settings {
    Viewer viewer;
    GpuNeeds needs;
    Filter filter;                ///< Its partitions narrow the nodes too.
    std::vector<Filter> groups;   ///< Each has a colour and a total.
    std::vector<Filter> choices;  ///< Filters by name, the groups among them.
    std::string chosen;           ///< The name of one of those, `me`, or nothing.
    Order order;
    std::vector<Column> columns;  ///< Empty for the default.
    Mode mode = Mode::gpu;
    Density density = Density::automatic;
    bool unfolded = false;
};

/// A cluster and all that views derive from it, whatever the user has selected.
class Scene {
public:
    struct GroupTotals {
        std::string_view name;
        std::int64_t gpus = 0, cpus = 0;
        Style style;
    };

    /// `settings` must outlive it.
    Scene(std::shared_ptr<const Cluster> shown, const Settings& settings);

    /// The viewer's own stands out, then come the site's groups, then the largest users.
    [[nodiscard]] Style style_of(const Job& job) const;
    [[nodiscard]] bool is_mine(const Job& job) const { return settings_->viewer.owns(job); }

    /// The jobs that pass the settings' filter and these, in order.
    [[nodiscard]] std::vector<const Job*> select(std::span<const Filter* const> filters, Order order) const;

    std::shared_ptr<const Cluster> cluster;
    std::vector<NodeUse> nodes;
    std::vector<GpuTotals> types;
    GpuTotals all_gpus;
    std::vector<UserTotals> users;
    std::vector<GroupTotals> groups;
    std::vector<LimitUse> limits;
    std::size_t running = 0, suspended = 0, pending = 0;

private:
    const Settings* settings_;
    std::unordered_map<std::string_view, Style> user_styles_;
};

/// Null for `all`. The name must be one of the settings' choices otherwise.
const Filter* choice_named(const Settings& settings, std::string_view name);

}  // namespace ranktop::cluster
