#include "model/probe_secrets.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "base/json_reader.hpp"

namespace ranktop {
namespace {

TEST(Secrets, AreKnownByName) {
    for (const auto* name :
         {"HF_TOKEN", "WANDB_API_KEY", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "MYSQL_PWD", "DB_PASS",
          "apiKey", "GITHUB_PAT", "SENTRY_DSN", "npm_config__auth", "TOKEN2", "AWS_ACCESS_KEY_ID"}) {
        EXPECT_TRUE(names_secret(name)) << name;
    }
    for (const auto* name :
         {"TOKENIZERS_PARALLELISM", "MAX_TOKENS", "NCCL_IB_PKEY", "SSH_AUTH_SOCK", "PWD", "PATH",
          "HF_TOKEN_PATH", "XAUTHORITY", "GIT_AUTHOR_NAME", "KEYBOARD", "BYPASS", ""}) {
        EXPECT_FALSE(names_secret(name)) << name;
    }
}

TEST(Secrets, AreKnownByShape) {
    const std::string tail(24, 'x');
    const std::vector<std::pair<std::string, std::string>> cases{
        {"https://me:pw@host/a,redis://:pw@host:1", "https://me:***@host/a,redis://:***@host:1"},
        {"http://me:p@s/s#@host/x", "http://me:***@host/x"},
        {"https://me:1234/x@host", "https://me:1234/x@host"},
        {"https://lonetoken@host/x.git", "https://***@host/x.git"},
        {"me:pw@proxy:3128", "me:***@proxy:3128"},
        {"https://host/x?a=1&access_token=abc&sig=def", "https://host/x?a=1&access_token=***&sig=***"},
        {"run --api-key abc --password='a b' --fast", "run --api-key *** --password='***' --fast"},
        {R"({"secret": "a b", "n": 1})", R"({"secret": "***", "n": 1})"},
        {"Authorization: Bearer abc", "Authorization: ***"},
        {"use hf_" + tail + " or ghp_" + tail, "use *** or ***"},
        {"eyJhbGciOiJ9.eyJzdWIi.c2ln next", "*** next"},
        {"-----BEGIN RSA PRIVATE KEY-----\nabc", "***"},
        {"q7Zp2Lm9Xc4Vb8Nw1Kd5Hs3Jf6Gt0RyA", "***"},
    };
    for (const auto& [text, masked] : cases) EXPECT_EQ(mask_shapes(text), masked);
}

TEST(Secrets, OrdinaryValuesStay) {
    for (const auto* text :
         {"/opt/keys:/opt/auth:/usr/lib", "/scratch/hf_datasets_cache_2024", "ssh://git@host/x.git",
          "http://host:8080/a@b", "GPU-5c89852c-d268-c3f3-1b07-005d5ae1dc3f", "^mlx5_0:1,mlx5_1:1",
          "/models/Meta-Llama-3-70B-Instruct-FP8-Dynamic-v2", "expandable_segments:True",
          "/sw/OpenMPI/4.1.5-GCC-12.3.0/lib", "/nix/store/0c7c96gikmzv87i7lv3vq5s1cmfjd6zf-glibc"}) {
        EXPECT_EQ(mask_shapes(text), text);
    }
}

TEST(Secrets, AreMaskedWhereverTheyStandAndCanStillBeToldApart) {
    const std::string hex(40, 'a');
    auto report = Fact::record({{"envs", Fact::record({{"A_TOKEN", "first-one"},
                                                       {"B_TOKEN", "second-one"},
                                                       {"C_TOKEN", "first-one"},
                                                       {"LINE", "x first-one"},
                                                       {"WB", hex},
                                                       {"GIT_COMMIT", std::string(40, 'b')}})},
                                {"packages", Fact::record({{"secretstorage", "3.3"}})}});
    mask_secrets(report, 1);
    const auto& variables = report["envs"];
    EXPECT_EQ(variables["LINE"].text, "x ***");
    EXPECT_EQ(variables["WB"].text, "***");
    EXPECT_EQ(variables["GIT_COMMIT"].text, std::string(40, 'b'));
    EXPECT_EQ(report["packages"]["secretstorage"].text, "3.3");
    EXPECT_EQ(variables["A_TOKEN"].secret_tag, variables["C_TOKEN"].secret_tag);
    EXPECT_NE(variables["A_TOKEN"].secret_tag, variables["B_TOKEN"].secret_tag);
}

TEST(Secrets, NoPasswordInAUrlSurvives) {
    EXPECT_TRUE(rc::check([] {
        const auto noise =
            rc::gen::container<std::string>(rc::gen::elementOf(std::string("ab:@/#?%=&-_'\"")));
        const auto password = *noise;
        RC_PRE(!password.contains("://"));  // That starts another URL.
        RC_ASSERT(!mask_shapes("https://me:QQ" + password + "QQ@host/x").contains('Q'));
    }));
}

TEST(Facts, SurviveJson) {
    EXPECT_TRUE(rc::check([](const std::string& name, const std::string& text, int number) {
        const auto json = Fact::record({{name, Fact::list({text})}, {"n", number}, {"none", {}}}).json();
        const auto document = JsonDocument::parse(json);
        RC_ASSERT(document.has_value());
        RC_ASSERT(Fact::from_json(document->root()).json() == json);
    }));
}

}  // namespace
}  // namespace ranktop
