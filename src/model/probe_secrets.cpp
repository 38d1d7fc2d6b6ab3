#include "model/probe_secrets.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "base/text.hpp"
#include "base/word_patterns.hpp"
#include "model/probe_report.hpp"

namespace ranktop {
namespace {

constexpr auto npos = std::string_view::npos;

/// Each is tried on the words of a name. `pkey` is a partition of an InfiniBand fabric.
constexpr std::string_view secret_words =
    "*token *secret* *password* *passwd* *passphrase* *credential* creds pass pw key keys apikey* *apikey "
    "*accesskey* *privatekey* *authkey* *accountkey *sshkey auth authorization *cookie* jwt bearer pat dsn "
    "sig "
    "signature salt *webhook*";
/// These say where a secret is kept, or how it is used.
constexpr std::string_view harmless_last_words = "file path dir sock socket timeout size length type";

constexpr std::string_view token_shapes =
    "hf_* ghp_* gho_* ghu_* ghs_* ghr_* github_pat_* glpat-* sk-* sk_live_* sk_test_* rk_live_* xox*-* "
    "xapp-* "
    "AKIA* ASIA* AIza* ya29* nvapi-* pypi-Ag* npm_* dckr_pat_* wandb_v1_* dapi* gsk_* tskey-* hvs_*";
constexpr std::size_t min_token_length = 20;
constexpr std::size_t min_random_length = 32;
/// A shorter secret is not looked for elsewhere, as it would match by chance.
constexpr std::size_t min_sought_length = 8;
constexpr std::size_t max_sought_secrets = 64;

bool is_upper(char letter) {
    return letter >= 'A' && letter <= 'Z';
}
bool is_lower(char letter) {
    return letter >= 'a' && letter <= 'z';
}
bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}
bool is_word_letter(char letter) {
    return is_upper(letter) || is_lower(letter) || is_digit(letter) || letter == '_' || letter == '-';
}

std::size_t end_of(std::string_view text, std::size_t start, std::string_view stops) {
    return std::min(text.find_first_of(stops, start), text.size());
}

/// Whether capitals, small letters and digits take turns as they do in random text and not in words.
bool looks_random(std::string_view word, std::size_t min_length) {
    if (word.size() < min_length || std::ranges::none_of(word, is_upper) ||
        std::ranges::none_of(word, is_lower) || std::ranges::none_of(word, is_digit)) {
        return false;
    }
    const auto sort_of = [](char letter) { return is_upper(letter) ? 0 : is_lower(letter) ? 1 : 2; };
    std::size_t turns = 0;
    for (std::size_t i = 1; i < word.size(); ++i) turns += sort_of(word[i]) != sort_of(word[i - 1]) ? 1 : 0;
    const auto joints =
        std::ranges::count_if(word, [](char letter) { return letter == '-' || letter == '_'; });
    return turns * 5 >= word.size() * 2 && static_cast<std::size_t>(joints) * 10 <= word.size();
}

bool is_token(std::string_view word) {
    if (word.size() < min_token_length) return false;
    if (looks_random(word, min_random_length)) return true;
    // A folder such as hf_datasets_cache_2024 has a token's start, but no long run of letters.
    const auto is_long = [](std::string_view piece) { return piece.size() >= 16; };
    return fits_pattern(word, token_shapes) &&
           (std::ranges::any_of(split_words(word, "-_"), is_long) || std::ranges::any_of(word, is_upper));
}

/// A part of a text.
struct Span {
    std::size_t start = 0;
    std::size_t end = 0;
};

/// For the text after `://`. A password may hold any character, and a lone name may be a token.
Span credentials_in_url(std::string_view text, std::size_t start) {
    constexpr std::size_t max_length = 4096;
    auto url = text.substr(start, max_length);
    url = url.substr(0, url.find("://"));
    url = url.substr(0, url.find_first_of(whitespace));
    if (fits_pattern(url, "hooks.slack.com/* discord.com/api/webhooks/*"))
        return {start + url.find('/') + 1, start + url.size()};
    const auto authority = url.substr(0, url.find('/'));
    const auto colon = authority.find(':');
    auto at = authority.rfind('@');
    // What follows `.git@` is a revision.
    if (colon < at && !parse_number<unsigned>(authority.substr(colon + 1)))
        at = url.substr(0, url.rfind(".git@")).rfind('@');
    if (at == npos || url.substr(0, at) == "git") return {};
    return {start + (colon < at && colon + 1 < at ? colon + 1 : 0), start + at};
}

/// The value that follows a secret's name, which ends at `start`.
Span value_after(std::string_view text, std::size_t start, bool space_is_enough) {
    const auto first = std::min(text.find_first_not_of("\"'\\ \t=:", start), text.size());
    const auto gap = text.substr(start, first - start);
    // In a list of folders, a colon after `keys` starts the next folder.
    const bool assigns = gap.contains('=') || (gap.contains(':') && gap.size() > 1);
    const bool follows_option = space_is_enough && gap.starts_with(' ');
    if (!assigns && !follows_option) return {};
    if (gap.back() == '"' || gap.back() == '\'')
        return {first, end_of(text, first, gap.substr(gap.size() - 1))};
    const auto end = end_of(text, first, " \t\r\n&;\"'");
    const bool is_scheme = fits_pattern(lower_case(text.substr(first, end - first)), "bearer basic token");
    return {first, is_scheme && end < text.size() ? end_of(text, end + 1, " \t\r\n\"'") : end};
}

/// The secret that a word is, or that it announces. Empty if there is none.
Span secret_at(std::string_view text, Span place) {
    const auto word = text.substr(place.start, place.end - place.start);
    const auto rest = text.substr(place.end);
    if (word == "-----BEGIN" && rest.substr(0, 40).contains("PRIVATE KEY")) return {place.start, text.size()};
    if (word.starts_with("eyJ") && rest.starts_with('.'))
        return {place.start, end_of(text, place.start, " \t\r\n&;,:\"'")};
    if (is_token(word)) return place;
    if (rest.starts_with("://")) return credentials_in_url(text, place.end + 3);
    if (rest.empty() || !std::string_view("\"'\\ \t=:").contains(rest.front())) return {};
    if (names_secret(word)) return value_after(text, place.end, word.starts_with('-') || word == "Bearer");
    // `user:password@host`, as proxies are often given.
    if (place.start == 0 && rest.starts_with(':') && !rest.contains('/') && rest.contains('@'))
        return {place.end + 1, text.rfind('@')};
    return {};
}

/// Keys such as Weights & Biases' and AWS's have no mark of their own.
bool is_bare_key(std::string_view name, std::string_view value) {
    if (value.size() != 40 || value.starts_with('/') ||
        fits_pattern(lower_case(name),
                     "*commit* *sha *sha1 *hash* *rev *revision *version *id *ref *digest")) {
        return false;
    }
    return value.find_first_not_of("0123456789abcdef") == npos ||
           (value.find_first_of(" .:_-") == npos && looks_random(value, 40));
}

/// Packages, libraries and devices have names such as `secretstorage` too.
bool holds_variables(const Fact& record) {
    return !fits_pattern(record.name, "*packages package_origins libraries installed");
}

bool is_named_secret(const Fact& fact, const Fact& parent) {
    return fact.kind == Fact::Kind::text && !fact.text.empty() && holds_variables(parent) &&
           (names_secret(fact.name) || is_bare_key(fact.name, fact.text));
}

void collect_secrets(const Fact& parent, std::set<std::string, std::greater<>>& secrets) {
    for (const auto& fact : parent.members) {
        collect_secrets(fact, secrets);
        // A plain word or a path is likely to stand elsewhere for other reasons.
        if (fact.text.size() >= min_sought_length && secrets.size() < max_sought_secrets &&
            !fact.text.starts_with('/') && !std::ranges::all_of(fact.text, is_lower) &&
            is_named_secret(fact, parent)) {
            secrets.insert(fact.text);
        }
    }
}

std::string without(std::string_view text, std::string_view secret) {
    std::string masked;
    for (auto found = text.find(secret); found != npos; found = text.find(secret)) {
        masked.append(text.substr(0, found)).append(secret_mask);
        text.remove_prefix(found + secret.size());
    }
    return masked.append(text);
}

void mask_members(Fact& parent, const std::set<std::string, std::greater<>>& secrets,
                  const std::string& salt) {
    for (auto& fact : parent.members) {
        mask_members(fact, secrets, salt);
        if (fact.kind != Fact::Kind::text) continue;
        auto masked = is_named_secret(fact, parent) ? std::string(secret_mask) : fact.text;
        for (const auto& secret : secrets) {
            if (masked.contains(secret)) masked = without(masked, secret);
        }
        masked = mask_shapes(masked);
        if (masked == fact.text) continue;
        fact.secret_tag = static_cast<std::uint16_t>(1 + std::hash<std::string>{}(salt + fact.text) % 0xffff);
        fact.text = std::move(masked);
    }
}

}  // namespace

bool names_secret(std::string_view name) {
    std::string spaced;
    for (std::size_t i = 0; i < name.size(); ++i) {
        if (i > 0 && is_upper(name[i]) && is_lower(name[i - 1])) spaced += '_';
        spaced += name[i];
    }
    spaced = lower_case(spaced);
    const auto words = split_words(spaced, "_-. 0123456789");
    if (words.empty() || fits_pattern(words.back(), harmless_last_words)) return false;
    if (words.size() > 1 && words.back() == "pwd") return true;
    return std::ranges::any_of(words, [](std::string_view word) { return fits_pattern(word, secret_words); });
}

std::string mask_shapes(std::string_view text) {
    std::string masked;
    std::size_t copied = 0;
    for (std::size_t start = 0; start < text.size();) {
        auto end = start;
        while (end < text.size() && is_word_letter(text[end])) ++end;
        const auto secret = end > start ? secret_at(text, {start, end}) : Span{};
        if (secret.end > secret.start) {
            masked.append(text.substr(copied, secret.start - copied)).append(secret_mask);
            end = copied = secret.end;
        }
        start = std::max(end, start + 1);
    }
    return masked.append(text.substr(copied));
}

void mask_secrets(Fact& facts, std::uint64_t salt) {
    // Descending, so that a secret goes before one that is its beginning.
    std::set<std::string, std::greater<>> secrets;
    collect_secrets(facts, secrets);
    mask_members(facts, secrets, std::to_string(salt));
}

}  // namespace ranktop
