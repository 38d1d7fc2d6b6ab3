#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ranktop {

class JsonValue;
class JsonWriter;

/// A value of an environment report, shaped like JSON. Reports are trees rather than structs because saved
/// ones come from other versions and other tools, and are compared key by key.
struct Fact {
    enum class Kind { null, boolean, number, text, list, record };

    Kind kind = Kind::null;
    std::string name;  ///< In its record.
    std::string text;  ///< For a boolean or a number, its JSON.
    std::vector<Fact> members;
    /// Tells masked values apart within one run, and is never shown or saved. 0 if there is none.
    std::uint16_t secret_tag = 0;

    Fact();
    Fact(std::string value);
    Fact(std::string_view value);
    Fact(const char* value);
    Fact(bool value);
    Fact(double value);
    Fact(std::integral auto value) : Fact(Kind::number, std::to_string(value)) {}
    template <typename Value>
    Fact(const std::optional<Value>& value) : Fact(value ? Fact(*value) : Fact()) {}
    Fact(const Fact& other);
    Fact(Fact&& other) noexcept;
    Fact& operator=(const Fact& other);
    Fact& operator=(Fact&& other) noexcept;
    ~Fact();

    static Fact list(const std::vector<std::string>& texts = {});
    static Fact record(std::initializer_list<std::pair<std::string_view, Fact>> named = {});
    static Fact text_or_null(std::string_view value);
    static Fact from_json(const JsonValue& json);

    /// Whether it is not null.
    explicit operator bool() const { return kind != Kind::null; }
    [[nodiscard]] std::optional<double> number() const;

    /// These take time in proportion to the number of members. What is not there reads as null.
    [[nodiscard]] bool has(std::string_view member) const;
    const Fact& operator[](std::string_view member) const;
    /// Adds the member if it is not there, making a record of a null.
    Fact& at(std::string_view member);
    void set(std::string_view member, Fact value);
    void remove(std::string_view member);

    /// Adds a member whose name is known to be new, or an item to a list.
    void add(std::string_view member, Fact value);
    void add(Fact item) { add({}, std::move(item)); }

    /// Records are merged member by member. Anything else is replaced, though not by a null.
    void merge(Fact other);

    void write(JsonWriter& json) const;
    /// Into an object that is open.
    void write_members(JsonWriter& json) const;
    [[nodiscard]] std::string json() const;

private:
    Fact(Kind of_kind, std::string value);
};

}  // namespace ranktop
