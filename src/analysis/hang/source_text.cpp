#include "analysis/hang/source_text.hpp"

#include <cctype>

#include "base/text.hpp"
#include "base/word_patterns.hpp"

namespace ranktop::hang {
namespace {

bool is_name_letter(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// The size of `code` if it is not there.
std::size_t find_outside_brackets(std::string_view code, char symbol) {
    int depth = 0;
    for (std::size_t i = 0; i < code.size(); ++i) {
        if (code[i] == symbol && depth == 0) return i;
        if (std::string_view("([{").contains(code[i])) ++depth;
        if (std::string_view(")]}").contains(code[i])) --depth;
    }
    return code.size();
}

/// Works out an expression as Python would.
class Calculator {
public:
    Calculator(std::string_view text, const NumberOf& number_of) : rest_(text), number_of_(number_of) {}

    std::optional<long> argument() {
        const auto value = sum(0);
        return take(',') || take(')') || rest_.empty() ? value : std::nullopt;
    }

private:
    static constexpr int max_depth = 8;
    static constexpr long max_value = 1L << 31;

    bool take(char symbol) {
        rest_ = trim(rest_);
        if (!rest_.starts_with(symbol)) return false;
        rest_.remove_prefix(1);
        return true;
    }

    static std::optional<long> bounded(std::optional<long> value) {
        return value && *value > -max_value && *value < max_value ? value : std::nullopt;
    }

    std::optional<long> sum(int depth) {
        auto value = product(depth);
        while (value) {
            const bool adds = take('+');
            if (!adds && !take('-')) break;
            const auto term = product(depth);
            value = term ? bounded(adds ? *value + *term : *value - *term) : std::nullopt;
        }
        return value;
    }

    std::optional<long> product(int depth) {
        auto value = operand(depth);
        while (value) {
            const bool multiplies = take('*');
            if (!multiplies && !take('%')) break;
            const auto factor = operand(depth);
            if (!factor || (!multiplies && *factor <= 0)) return std::nullopt;
            value = bounded(multiplies ? *value * *factor : (*value % *factor + *factor) % *factor);
        }
        return value;
    }

    std::optional<long> operand(int depth) {
        if (take('(')) {
            const auto value = depth < max_depth ? sum(depth + 1) : std::nullopt;
            return take(')') ? value : std::nullopt;
        }
        std::size_t size = 0;
        while (size < rest_.size() && (is_name_letter(rest_[size]) || rest_[size] == '.')) ++size;
        const auto word = rest_.substr(0, size);
        rest_.remove_prefix(size);
        if (const auto number = parse_number<long>(word)) return bounded(number);
        return word.empty() ? std::nullopt : bounded(number_of_(word));
    }

    std::string_view rest_;
    const NumberOf& number_of_;
};

}  // namespace

const SourceLine* trusted_source(const SourceLines* sources, const Frame& frame) {
    if (sources == nullptr || !frame.line) return nullptr;
    const auto found = sources->find({frame.file, *frame.line});
    return found == sources->end() || found->second.edited ? nullptr : &found->second;
}

std::string bare_code(std::string_view line) {
    std::string code;
    char quote = 0;
    for (std::size_t i = 0; i < line.size(); ++i) {
        const char letter = line[i];
        if (quote != 0) {
            if (letter == '\\') ++i;
            if (letter == quote) quote = 0;
        } else if (letter == '#' || line.substr(i).starts_with("/*")) {
            break;
        } else if (letter == '"' || letter == '\'') {
            quote = letter;
            code += "\"\"";
        } else {
            code += letter;
        }
    }
    return std::string(trim(code));
}

std::vector<std::string_view> names_in(std::string_view code) {
    std::vector<std::string_view> names;
    for (std::size_t start = 0, end = 0; start < code.size(); start = end + 1) {
        for (end = start; end < code.size() && is_name_letter(code[end]);) ++end;
        if (end > start && std::isdigit(static_cast<unsigned char>(code[start])) == 0)
            names.push_back(code.substr(start, end - start));
    }
    return names;
}

std::vector<Call> calls_in(std::string_view code) {
    static const Patterns keywords("if elif while for not and or in return with except sizeof");
    std::vector<Call> calls;
    std::string_view before;
    for (const auto name : names_in(code)) {
        const std::size_t start = name.data() - code.data();
        if (trim(code.substr(start + name.size())).starts_with('(') && !keywords.match(name))
            calls.push_back({start > 0 && code[start - 1] == '.' ? before : "", name});
        before = name;
    }
    return calls;
}

With with_in(std::string_view code) {
    With with;
    if (!code.starts_with("with ")) return with;
    auto header = trim(code.substr(5));
    const auto colon = find_outside_brackets(header, ':');
    with.has_body = colon + 1 < header.size();
    header = trim(header.substr(0, colon));
    if (header.starts_with('(') && header.ends_with(')')) header = header.substr(1, header.size() - 2);
    while (!header.empty()) {
        const auto comma = find_outside_brackets(header, ',');
        auto item = header.substr(0, comma);
        item = item.substr(0, item.find(" as "));
        if (const auto names = names_in(item); !names.empty() && calls_in(item).empty())
            with.names.push_back(names.back());
        header.remove_prefix(std::min(comma + 1, header.size()));
    }
    return with;
}

std::optional<long> keyword_argument(std::string_view code, std::string_view keyword,
                                     const NumberOf& number_of) {
    for (const auto name : names_in(code)) {
        const std::size_t start = name.data() - code.data();
        const auto before = trim(code.substr(0, start));
        const auto after = trim(code.substr(start + name.size()));
        if (name == keyword && (before.ends_with('(') || before.ends_with(',')) && after.starts_with('='))
            return Calculator(after.substr(1), number_of).argument();
    }
    return std::nullopt;
}

}  // namespace ranktop::hang
