#include "store/decoder.hpp"

#include <algorithm>
#include <span>

#include "base/text.hpp"
#include "store/lines.hpp"
#include "store/value_reader.hpp"

namespace ranktop::store {
namespace {

constexpr std::int64_t longest_still_ms = std::int64_t{100} * 365 * 86'400'000;

/// One part of a field's path.
struct Step {
    std::string name;
    std::optional<std::size_t> index;  ///< Of the item, or of the member once that has been looked up.
};

struct Edit {
    JsonValue value;
    bool adds = false;
};

template <typename Value>
bool add_to(Value& value, JsonValue amount) {
    if constexpr (is_a<Value, std::optional>) {
        return value && add_to(*value, amount);
    } else if constexpr (std::same_as<Value, std::uint64_t> || std::same_as<Value, double>) {
        const auto step = amount.integer();
        value += static_cast<Value>(step.value_or(0));
        return step.has_value();
    }
    return false;
}

bool is_rank(std::optional<int> number) {
    return !number || (*number >= 0 && *number < max_job_size);
}

bool are_ranks(const std::vector<RankSet::Range>& ranges) {
    return std::ranges::all_of(ranges, [](RankSet::Range range) {
        return is_rank(range.first) && is_rank(range.last) && range.first <= range.last;
    });
}

/// Analysis counts with these numbers, and makes room by them.
bool names_only_ranks(const StoredRank& rank) {
    const auto in_collective = [](const Collective& one) { return is_rank(one.root); };
    const auto in_group = [&](const ProcessGroup& group) {
        return are_ranks(group.members) && std::ranges::all_of(group.open, in_collective) &&
               (!group.last || in_collective(*group.last));
    };
    const auto in_message = [](const PendingMessage& one) {
        return is_rank(one.peer) && are_ranks(one.members);
    };
    return !rank.comm || (std::ranges::all_of(rank.comm->groups, in_group) &&
                          std::ranges::all_of(rank.comm->pending, in_message) &&
                          std::ranges::all_of(rank.comm->unmatched, in_message));
}

}  // namespace

class Decoder::Segment {
public:
    bool apply(JsonValue line) {
        const auto time = time_of(line["time"]);
        if (!time || !values_.begin_line(line)) return false;
        const auto elapsed = milliseconds_between(std::exchange(time_, *time), *time);
        for (auto& rank : ranks_)
            rank.still_ms = std::clamp<std::int64_t>(rank.still_ms, 0, longest_still_ms) + elapsed;
        comm_is_new_ = static_cast<bool>(line["ranks"]);
        return replace(line["job"], job_) && replace(line["extras"], extras_) &&
               replace(line["problems"], problems_) && replace(line["ranks"], ranks_) &&
               replace(line["hosts"], hosts_) && add_fields(line["fields"]) && edit_all(line["set"], false) &&
               edit_all(line["add"], true) && add_sources(line["sources"]) && ranks_are_sound();
    }

    [[nodiscard]] std::shared_ptr<const Snapshot> snapshot() const {
        auto made = std::make_shared<Snapshot>(Snapshot{
            .job = job_, .taken_at = time_, .problems = problems_, .sources = sources_, .extras = extras_});
        made->ranks.reserve(ranks_.size());
        for (const auto& rank : ranks_) {
            const std::chrono::milliseconds still(
                std::clamp<std::int64_t>(rank.still_ms, 0, longest_still_ms));
            made->ranks.push_back({rank.rank, rank.host, rank.process, still, rank.usage, rank.comm});
        }
        for (const auto& host : hosts_) {
            if (host.devices) made->gpus[host.name] = host.devices;
        }
        return made;
    }

private:
    template <typename Value>
    bool replace(JsonValue json, Value& held) {
        return !json || values_.read(json, held);
    }

    bool add_fields(JsonValue paths) {
        for (const auto json : paths.items()) {
            const auto path = json.string().value_or("");
            if (std::ranges::count(path, '.') > JsonDocument::max_depth) return false;
            auto& steps = fields_.emplace_back();
            for (const auto name : split(path, '.'))
                steps.push_back({std::string(name), parse_number<std::size_t>(name)});
            if (steps.size() < 2 || !values_.charge(steps.size() * sizeof(Step))) return false;
        }
        return true;
    }

    bool edit_all(JsonValue columns, bool adds) {
        return std::ranges::all_of(columns.items(), [&](JsonValue column) {
            const auto number = column.at(0).natural().value_or(fields_.size());
            if (number >= fields_.size()) return false;
            const std::span<Step> path = fields_[number];
            comm_is_new_ = comm_is_new_ || (!adds && path[1].name == "comm");
            if (path.front().name == "ranks") return edit_each(ranks_, path.subspan(1), column, adds);
            return path.front().name != "hosts" || edit_each(hosts_, path.subspan(1), column, adds);
        });
    }

    template <typename Item>
    bool edit_each(std::vector<Item>& items, std::span<Step> path, JsonValue column, bool adds) {
        const auto positions = RankSet::parse(column.at(1).string().value_or(""));
        if (!positions || positions->last() >= std::ssize(items) || !values_.charge(positions->size()))
            return false;
        constexpr std::size_t first_value = 2;
        const bool one_for_all = column.at(first_value + 1).kind() == JsonValue::Kind::absent;
        auto next = first_value;
        for (const auto [first, last] : positions->ranges()) {
            for (int position = first; position <= last; ++position) {
                const Edit change{column.at(one_for_all ? first_value : next++), adds};
                if (change.value.kind() == JsonValue::Kind::absent || !edit(items[position], path, change))
                    return false;
            }
        }
        return true;
    }

    template <typename Value>
    bool edit(Value& value, std::span<Step> path, const Edit& change) {
        if (path.empty())
            return change.adds ? add_to(value, change.value) : values_.read(change.value, value);
        if constexpr (Nullable<Value>) {
            return value && edit(own(value), path, change);
        } else if constexpr (is_a<Value, std::vector>) {
            const auto index = path.front().index.value_or(value.size());
            return index < value.size() && edit(value[index], path.subspan(1), change);
        } else if constexpr (std::same_as<Value, VariableList>) {
            return edit_variable(value, path, change);
        } else if constexpr (Record<Value>) {
            return edit_member(value, path, change);
        }
        return false;
    }

    /// The others stay shared with the samples before, but for those of its own piece.
    bool edit_variable(VariableList& variables, std::span<Step> path, const Edit& change) {
        if (!path.front().index) return false;
        auto index = *path.front().index;
        std::vector pieces(variables.pieces().begin(), variables.pieces().end());
        if (!values_.charge(pieces.size())) return false;
        for (auto& piece : pieces) {
            if (index >= piece->size()) {
                index -= piece->size();
                continue;
            }
            auto edited = *piece;
            if (!edit(edited[index], path.subspan(1), change)) return false;
            piece = VariableList::Piece(std::in_place, std::move(edited));
            variables = VariableList(std::move(pieces), {});
            return true;
        }
        return false;
    }

    /// A member that a later release has added is passed over.
    template <Record Value>
    bool edit_member(Value& record, std::span<Step> path, const Edit& change) {
        auto& step = path.front();
        const auto& names = member_names<Value>;
        if (!step.index) step.index = std::ranges::find(names, step.name) - names.begin();
        bool sound = true;
        for_each_member(
            [&, wanted = *step.index](std::size_t index, auto& member) {
                if (index == wanted) sound = edit(member, path.subspan(1), change);
            },
            record);
        return sound;
    }

    bool add_sources(JsonValue json) {
        std::vector<wire::Source> added;
        if (!values_.read(json, added)) return false;
        if (!added.empty() && !sources_) sources_ = std::make_shared<SourceLines>();
        for (auto& [place, source] : added) own(sources_)[std::move(place)] = std::move(source);
        return true;
    }

    [[nodiscard]] bool ranks_are_sound() const {
        int before = -1;
        for (const auto& rank : ranks_) {
            if (!rank.process || rank.rank <= std::exchange(before, rank.rank)) return false;
        }
        const int size = job_.size.value_or(0);
        return before < max_job_size && size >= 0 && size <= max_job_size &&
               (!comm_is_new_ || std::ranges::all_of(ranks_, names_only_ranks));
    }

    ValueReader values_;
    std::vector<std::vector<Step>> fields_;
    bool comm_is_new_ = false;  ///< Whether this line may have brought numbers of ranks.

    WallClock::time_point time_;
    Job job_;
    Extras extras_;
    std::vector<Error> problems_;
    std::vector<StoredRank> ranks_;
    std::vector<StoredHost> hosts_;
    std::shared_ptr<const SourceLines> sources_;
};

Decoder::Decoder() : segment_(std::make_unique<Segment>()) {}
Decoder::~Decoder() = default;

bool Decoder::apply(JsonValue line) {
    return segment_->apply(line);
}

std::shared_ptr<const Snapshot> Decoder::snapshot() const {
    return segment_->snapshot();
}

}  // namespace ranktop::store
