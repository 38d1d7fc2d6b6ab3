#include "model/probe_fact.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include <fmt/core.h>

#include "base/json_reader.hpp"
#include "base/json_writer.hpp"

namespace ranktop {

Fact::Fact() = default;
Fact::Fact(Kind of_kind, std::string value) : kind(of_kind), text(std::move(value)) {}
Fact::Fact(std::string value) : Fact(Kind::text, std::move(value)) {}
Fact::Fact(std::string_view value) : Fact(std::string(value)) {}
Fact::Fact(const char* value) : Fact(std::string(value)) {}
Fact::Fact(bool value) : Fact(Kind::boolean, value ? "true" : "false") {}
Fact::Fact(double value) : Fact(Kind::number, fmt::format("{}", value)) {}
Fact::Fact(const Fact& other) = default;
Fact::Fact(Fact&& other) noexcept = default;
Fact& Fact::operator=(const Fact& other) = default;
Fact& Fact::operator=(Fact&& other) noexcept = default;
Fact::~Fact() = default;

Fact Fact::list(const std::vector<std::string>& texts) {
    Fact list(Kind::list, {});
    for (const auto& item : texts) list.add(item);
    return list;
}

Fact Fact::record(std::initializer_list<std::pair<std::string_view, Fact>> named) {
    Fact record(Kind::record, {});
    for (const auto& [member, value] : named) record.add(member, value);
    return record;
}

Fact Fact::text_or_null(std::string_view value) {
    return value.empty() ? Fact() : Fact(value);
}

Fact Fact::from_json(const JsonValue& json) {
    if (const auto string = json.string()) return *string;
    if (const auto truth = json.boolean()) return *truth;
    if (const auto whole = json.integer()) return *whole;
    if (const auto real = json.number()) return *real;
    if (!json) return {};
    auto fact = json.kind() == JsonValue::Kind::array ? list() : record();
    for (const auto& item : json.items()) fact.add(from_json(item));
    for (const auto& [member, value] : json.members()) fact.add(member, from_json(value));
    return fact;
}

std::optional<double> Fact::number() const {
    if (kind != Kind::number) return std::nullopt;
    const double value = std::strtod(text.c_str(), nullptr);
    return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

bool Fact::has(std::string_view member) const {
    return std::ranges::find(members, member, &Fact::name) != members.end();
}

const Fact& Fact::operator[](std::string_view member) const {
    static const Fact none;
    const auto found = std::ranges::find(members, member, &Fact::name);
    return found == members.end() ? none : *found;
}

Fact& Fact::at(std::string_view member) {
    const auto found = std::ranges::find(members, member, &Fact::name);
    if (found != members.end()) return *found;
    kind = Kind::record;
    add(member, {});
    return members.back();
}

void Fact::set(std::string_view member, Fact value) {
    value.name = member;
    at(member) = std::move(value);
}

void Fact::remove(std::string_view member) {
    std::erase_if(members, [&](const Fact& fact) { return fact.name == member; });
}

void Fact::add(std::string_view member, Fact value) {
    value.name = member;
    members.push_back(std::move(value));
}

void Fact::merge(Fact other) {
    if (kind == Kind::record && other.kind == Kind::record && !members.empty()) {
        for (auto& member : other.members) {
            Fact& own = at(member.name);
            own.merge(std::move(member));
        }
    } else if (other) {
        other.name = name;
        *this = std::move(other);
    }
}

void Fact::write(JsonWriter& json) const {
    switch (kind) {
        case Kind::null: json.null(); break;
        case Kind::boolean: json.value(text == "true"); break;
        // Its text may have come from another host, so it is not written as it is.
        case Kind::number: json.value(number()); break;
        case Kind::text: json.string(text); break;
        case Kind::list:
            json.open_array();
            for (const auto& item : members) item.write(json);
            json.close_array();
            break;
        case Kind::record: write_members(json.open_object()); json.close_object();
    }
}

void Fact::write_members(JsonWriter& json) const {
    for (const auto& member : members) {
        JsonWriter quoted;
        quoted.string(member.name);
        member.write(json.key(quoted.text().substr(1, quoted.text().size() - 2)));
    }
}

std::string Fact::json() const {
    JsonWriter writer;
    write(writer);
    return std::move(writer).take();
}

}  // namespace ranktop
