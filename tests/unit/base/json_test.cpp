#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "base/json_reader.hpp"
#include "base/json_writer.hpp"

namespace ranktop {
namespace {

TEST(Json, ReadsBackWhatWasWritten) {
    EXPECT_TRUE(rc::check([](std::int64_t whole, std::uint64_t natural, double real) {
        const auto text = *rc::gen::container<std::string>(rc::gen::inRange<char>(0, 127));
        JsonWriter json;
        json.open_object()
            .key("list")
            .open_array()
            .value(whole)
            .value(natural)
            .value(real)
            .null()
            .close_array();
        json.key("text").string(text).key("empty").open_object().close_object().close_object();
        const auto document = JsonDocument::parse(json.text()).value();
        const auto list = document.root()["list"];
        RC_ASSERT(list.at(0).integer().value() == whole);
        RC_ASSERT(list.at(1).natural().value() == natural);
        RC_ASSERT(list.at(2).number().value() == real);
        RC_ASSERT(list.at(3).kind() == JsonValue::Kind::null && list.at(4).kind() == JsonValue::Kind::absent);
        RC_ASSERT(document.root()["text"].string().value() == text);
        RC_ASSERT(document.root().members().size() == 3U);
    }));
}

TEST(Json, NumbersAtTheEdgesOfADouble) {
    const auto number = [](const std::string& text) { return JsonDocument::parse(text)->root().number(); };
    for (const auto* text : {"0e100", "0.0e-30", "-0", "1e-400", "-1E-99999999999"})
        EXPECT_EQ(number(text), 0) << text;
    EXPECT_EQ(number("5e-324"), 5e-324);
    EXPECT_EQ(number("-1.7976931348623157e308"), -1.7976931348623157e308);
    EXPECT_EQ(number("18446744073709551616"), 18446744073709551616.0);
    EXPECT_TRUE(JsonDocument::parse("9e308").error().cause.ends_with("a number is out of range"));
}

TEST(Json, AnErrorNamesItsPlace) {
    EXPECT_EQ(JsonDocument::parse("\xEF\xBB\xBF{\r\n \"a\": ?}").error().cause,
              "line 2, column 7: invalid value");
    EXPECT_EQ(JsonDocument::parse(std::string(1 << 20, '[')).error().cause,
              "line 1, column 65: values are nested over 64 deep");
}

}  // namespace
}  // namespace ranktop
