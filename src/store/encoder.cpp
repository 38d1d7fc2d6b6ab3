#include "store/encoder.hpp"

#include <algorithm>
#include <cmath>

#include "store/lines.hpp"
#include "store/value_writer.hpp"

namespace ranktop::store {
namespace {

constexpr std::size_t most_table_growth = std::size_t{16} << 20;
/// Up to this, whole numbers and their differences are exact for every reader of JSON.
constexpr double largest_exact = 0x1p52;

/// The new values of one field, for the ranks or hosts at some positions.
struct Column {
    RankSet positions;
    JsonWriter values;
    std::size_t first_size = 0;
    bool all_same = true;

    void add(int position, std::string_view value) {
        if (positions.empty()) first_size = value.size();
        all_same = all_same && (positions.empty() || values.text().substr(0, first_size) == value);
        positions.insert(position);
        values.raw(value);
    }
};

/// A path into a rank or a host, such as `ranks.usage.cpu_ms`.
struct Field {
    std::string path;
    std::optional<std::size_t> number;  ///< In the table of fields.
    std::vector<std::unique_ptr<Field>> children;
    Column sets, adds;

    /// An item of a list has no name.
    Field& child(std::size_t index, std::string_view name = {}) {
        if (index >= children.size()) children.resize(index + 1);
        if (!children[index]) {
            children[index] = std::make_unique<Field>();
            children[index]->path = path + '.' + (name.empty() ? std::to_string(index) : std::string(name));
        }
        return *children[index];
    }
};

std::vector<StoredRank> stored_ranks(const Snapshot& snapshot) {
    std::vector<StoredRank> ranks;
    ranks.reserve(snapshot.ranks.size());
    for (const auto& rank : snapshot.ranks) {
        const auto still = std::chrono::floor<std::chrono::milliseconds>(rank.still_for);
        ranks.push_back({rank.number, rank.host, still.count(), rank.process, rank.usage, rank.comm});
    }
    return ranks;
}

std::vector<StoredHost> stored_hosts(const Snapshot& snapshot) {
    std::vector<StoredHost> hosts;
    hosts.reserve(snapshot.gpus.size());
    for (const auto& [name, devices] : snapshot.gpus) hosts.push_back({name, devices});
    return hosts;
}

}  // namespace

class Encoder::Segment {
public:
    [[nodiscard]] bool can_add(const Snapshot& snapshot) const {
        if (!time_) return true;
        return snapshot.ranks.size() == ranks_.size() && keeps_sources(snapshot) &&
               values_.table_bytes() < first_table_bytes_ * 2 + most_table_growth;
    }

    void add(const Snapshot& snapshot, JsonWriter& line) {
        const bool is_first = !time_;
        const auto elapsed = milliseconds_between(time_.value_or(snapshot.taken_at), snapshot.taken_at);
        for (auto& rank : ranks_) rank.still_ms += elapsed;

        replace(line, "job", job_, snapshot.job);
        replace(line, "extras", extras_, snapshot.extras);
        replace(line, "problems", problems_, snapshot.problems);
        update(line, ranks_field_, ranks_, stored_ranks(snapshot));
        update(line, hosts_field_, hosts_, stored_hosts(snapshot));
        flush_columns(line);
        values_.flush_tables(line);
        add_sources(line, snapshot);
        if (is_first) first_table_bytes_ = values_.table_bytes();
        time_ = snapshot.taken_at;
    }

private:
    template <typename Value>
    void replace(JsonWriter& line, std::string_view name, Value& held, const Value& value) {
        if (time_ && held == value) return;
        held = value;
        values_.write(line.key(name), value);
    }

    template <typename Item>
    void update(JsonWriter& line, Field& field, std::vector<Item>& held, std::vector<Item> items) {
        if (!time_ || held.size() != items.size()) {
            values_.write(line.key(field.path), items);
        } else {
            for (position_ = 0; position_ < std::ssize(items); ++position_)
                compare(field, held[position_], items[position_]);
        }
        held = std::move(items);
    }

    template <typename Value>
    void compare(Field& field, const Value& before, const Value& after) {
        if constexpr (Nullable<Value>) {
            if (before == after) return;
            if (!before || !after) return set(field, after);
            compare(field, *before, *after);
        } else if constexpr (is_a<Value, std::vector>) {
            if (before == after) return;
            if (before.size() != after.size()) return set(field, after);
            for (std::size_t i = 0; i < after.size(); ++i) compare(field.child(i), before[i], after[i]);
        } else if constexpr (std::same_as<Value, VariableList>) {
            compare_variables(field, before, after);
        } else if constexpr (Record<Value> && !std::same_as<Value, Variable>) {
            for_each_member(
                [&](std::size_t index, const auto& old_member, const auto& new_member) {
                    compare(field.child(index, member_names<Value>[index]), old_member, new_member);
                },
                before, after);
        } else if constexpr (std::same_as<Value, std::uint64_t> || std::same_as<Value, double>) {
            if (before != after) step(field, before, after);
        } else if (before != after) {
            set(field, after);
        }
    }

    void compare_variables(Field& field, const VariableList& before, const VariableList& after) {
        if (before == after) return;
        if (std::ranges::distance(before) != std::ranges::distance(after)) return set(field, after);
        auto old = before.begin();
        for (std::size_t i = 0; const auto& variable : after) compare(field.child(i++), *old++, variable);
    }

    template <typename Value>
    void set(Field& field, const Value& value) {
        JsonWriter json;
        values_.write(json, value);
        touch(field).sets.add(position_, json.text());
    }

    /// Counters and countdowns take much the same steps on all ranks, whatever their values.
    template <typename Number>
    void step(Field& field, Number before, Number after) {
        const auto is_exact = [](double number) {
            return std::abs(number) < largest_exact && number == std::floor(number);
        };
        if (!is_exact(static_cast<double>(before)) || !is_exact(static_cast<double>(after)))
            return set(field, after);
        touch(field).adds.add(
            position_, std::to_string(static_cast<std::int64_t>(after) - static_cast<std::int64_t>(before)));
    }

    Field& touch(Field& field) {
        if (field.sets.positions.empty() && field.adds.positions.empty()) touched_.push_back(&field);
        return field;
    }

    void flush_columns(JsonWriter& line) {
        JsonWriter new_fields;
        JsonWriter sets;
        JsonWriter adds;
        const auto flush = [](JsonWriter& json, std::size_t number, Column& column) {
            if (column.positions.empty()) return;
            const auto values = column.values.text();
            json.open_array().value(number).string(column.positions.to_string());
            json.raw(column.all_same ? values.substr(0, column.first_size) : values).close_array();
            column = {};
        };
        for (auto* field : std::exchange(touched_, {})) {
            if (!field->number) {
                field->number = field_count_++;
                new_fields.string(field->path);
            }
            flush(sets, *field->number, field->sets);
            flush(adds, *field->number, field->adds);
        }
        flush_array(line, "fields", new_fields);
        flush_array(line, "set", sets);
        flush_array(line, "add", adds);
    }

    [[nodiscard]] bool keeps_sources(const Snapshot& snapshot) const {
        if (!sources_ || sources_ == snapshot.sources) return true;
        constexpr auto place = &SourceLines::value_type::first;
        return snapshot.sources ? std::ranges::includes(*snapshot.sources, *sources_, {}, place, place)
                                : sources_->empty();
    }

    void add_sources(JsonWriter& line, const Snapshot& snapshot) {
        const auto before = std::exchange(sources_, snapshot.sources);
        if (!sources_ || sources_ == before) return;
        JsonWriter added;
        for (const auto& [place, source] : *sources_) {
            if (before && before->contains(place) && before->at(place) == source) continue;
            values_.write(added, wire::Source(place, source));
        }
        flush_array(line, "sources", added);
    }

    ValueWriter values_;
    std::size_t first_table_bytes_ = 0;
    Field ranks_field_{.path = "ranks"};
    Field hosts_field_{.path = "hosts"};
    std::vector<Field*> touched_;
    std::size_t field_count_ = 0;
    int position_ = 0;  ///< Of the rank or host that is being compared.

    std::optional<WallClock::time_point> time_;
    Job job_;
    Extras extras_;
    std::vector<Error> problems_;
    std::vector<StoredRank> ranks_;
    std::vector<StoredHost> hosts_;
    std::shared_ptr<const SourceLines> sources_;
};

Encoder::Encoder() : segment_(std::make_unique<Segment>()) {}
Encoder::~Encoder() = default;

bool Encoder::can_add(const Snapshot& snapshot) const {
    return segment_->can_add(snapshot);
}

void Encoder::add(const Snapshot& snapshot, JsonWriter& line) {
    segment_->add(snapshot, line);
}

}  // namespace ranktop::store
