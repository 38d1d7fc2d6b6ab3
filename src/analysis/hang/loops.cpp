#include "analysis/hang/loops.hpp"

#include "analysis/hang/source_text.hpp"
#include "base/text.hpp"
#include "base/word_patterns.hpp"

namespace ranktop::hang {
namespace {

const Patterns& clocks() {
    static const Patterns names("time monotonic* perf_counter* now clock* Wtime MPI_Wtime gettimeofday");
    return names;
}

bool is_sleep(const Call& call) {
    static const Patterns names("sleep* usleep nanosleep sched_yield yield pause _mm_pause wait");
    return names.match(call.name);
}

bool is_logging(const Call& call) {
    static const Patterns names(
        "print printf fprintf puts fflush flush log debug info warn* error format strftime");
    return names.match(call.name) || call.receiver == "stdout" || call.receiver == "stderr";
}

/// It looks, and changes nothing.
bool is_look(const Call& call) {
    static const Patterns names(
        "exists lexists isfile isdir is_* access stat getsize listdir glob len poll empty qsize locked ready "
        "done "
        "load atomic_load* join Path int str min max abs");
    return names.match(call.name) || clocks().match(call.name);
}

std::vector<std::string_view> words_of(const std::string& lower) {
    return split_words(std::string_view(lower).substr(lower.rfind('.') + 1), "_0123456789");
}

bool is_arithmetic(const std::string& line) {
    const auto code = bare_code(line);
    const auto is_attribute = [&](std::string_view name) {
        return name.data() != code.data() && name.data()[-1] == '.';
    };
    const auto is_plain = [](const Call& call) {
        return call.name == "abs" || call.name == "min" || call.name == "max";
    };
    return !code.contains('[') && std::ranges::none_of(names_in(code), is_attribute) &&
           std::ranges::all_of(calls_in(code), is_plain);
}

/// Whether a line keeps no result, and calls nothing but what sends, receives, sleeps, logs or looks.
bool only_talks_or_idles(const std::string& line) {
    static const Patterns messages("send isend ssend bsend sendrecv recv irecv");
    const auto code = bare_code(line);
    const auto sign = code.find_first_of("=(");
    if (sign != std::string::npos && code[sign] == '=' && !names_in(code).empty() &&
        !names_waiting(names_in(code).front()))
        return false;
    return std::ranges::all_of(calls_in(code), [](const Call& call) {
        const auto name = lower_case(call.name);
        return messages.match(name.starts_with("mpi_") ? name.substr(4) : name) || is_sleep(call) ||
               is_logging(call) || is_look(call);
    });
}

class LoopReader {
public:
    Loop read(std::span<const std::string> lines) && {
        loop_.header = lines.front();
        const auto header = bare_code(lines.front());
        const auto [condition, rest] = split_header(header);
        read_header(condition);
        const bool awaits_peer = loop_.polls && loop_.negated;
        read_statements(rest);
        for (const auto& line : lines.subspan(1)) read_statements(bare_code(line));
        loop_.keeps_alive = awaits_peer && loop_.sleeps && loop_.works && !loop_.condition_works &&
                            std::ranges::all_of(lines.subspan(1), only_talks_or_idles);
        loop_.is_arithmetic = std::ranges::all_of(lines, is_arithmetic);
        for (const auto& line : lines) {
            const auto code = bare_code(line);
            for (const auto name : names_in(code)) loop_.names.emplace_back(name);
        }
        return std::move(loop_);
    }

private:
    /// `if done: break` and `if (done) break;` are each a header and a statement.
    static std::pair<std::string_view, std::string_view> split_header(std::string_view code) {
        int depth = 0;
        std::size_t first_close = std::string_view::npos;
        for (std::size_t i = 0; i < code.size(); ++i) {
            if (code[i] == '(' || code[i] == '[') ++depth;
            if ((code[i] == ')' || code[i] == ']') && --depth == 0) first_close = std::min(first_close, i);
            if (code[i] == ':' && depth == 0 && !code.substr(i).starts_with("::") &&
                !code.substr(0, i).ends_with(':'))
                return {code.substr(0, i), code.substr(i + 1)};
        }
        if (first_close == std::string_view::npos) return {code, {}};
        return {code.substr(0, first_close + 1), code.substr(first_close + 1)};
    }

    void read_header(std::string_view condition) {
        static const Patterns constants("True true TRUE");
        const auto names = names_in(condition);
        if (names.empty()) return;
        const bool is_while = names.size() > 1 && lower_case(names[1]) == "while";
        const auto keyword = is_while ? "while" : lower_case(names.front());
        loop_.unconditional =
            std::all_of(names.begin() + 1, names.end(), [](auto name) { return constants.match(name); });
        loop_.counted = keyword != "while" && !loop_.unconditional;
        if (loop_.counted) {
            const auto targets = std::find(names.begin() + 1, names.end(), "in");
            loop_.counters.assign(names.begin() + 1, targets);
            loop_.unconditional = names.back() == "count" && condition.contains("count(");
            loop_.counted = !loop_.unconditional;
            return;
        }
        const auto calls = calls_in(condition);
        const auto asks_clock = [](const Call& call) { return clocks().match(call.name); };
        loop_.negated = std::ranges::count(names, "not") != 0 || condition.contains('!');
        loop_.timed = !calls.empty() && std::ranges::all_of(calls, asks_clock) && !loop_.negated;
        loop_.condition_works = read_condition(condition);
    }

    /// True if it calls something that may be work.
    bool read_condition(std::string_view condition) {
        for (const auto name : names_in(condition)) loop_.tested.emplace_back(name);
        return read_calls(condition);
    }

    bool read_calls(std::string_view code) {
        if (auto wait = peer_wait_in_code(code)) {
            if (wait->shape != PeerWait::Shape::polling) return true;
            loop_.polls = std::move(wait);
            return false;
        }
        bool works = false;
        for (const auto& call : calls_in(code)) {
            if (call.name == "is_completed")
                loop_.polls = PeerWait{PeerWait::Shape::polling, "torch", "Work.is_completed"};
            loop_.sleeps |= is_sleep(call);
            loop_.writes |=
                !is_logging(call) && (call.name.contains("write") || call.name.starts_with("send"));
            works |= !is_sleep(call) && !is_logging(call) && !is_look(call);
        }
        return works;
    }

    void read_statements(std::string_view code) {
        static const Patterns branches("if elif else try except finally");
        const auto names = names_in(code);
        if (!names.empty() && branches.match(names.front())) {
            const auto [condition, rest] = split_header(code);
            loop_.condition_works |= read_condition(condition);
            code = rest;
        }
        for (const auto statement : split_words(code, ";{}")) read_statement(trim(statement));
    }

    void read_statement(std::string_view code) {
        static const Patterns exits("break return raise yield exit _exit goto throw stop");
        static const Patterns fillers("pass continue end enddo endif then global nonlocal");
        const auto names = names_in(code);
        if (names.empty() || fillers.match(names.front())) return;
        if (exits.match(names.front()) || code.starts_with("sys.exit")) {
            loop_.has_exit = true;
            return;
        }
        const bool calls_work = read_calls(code);
        const auto sign = code.find_first_of("=(");
        const bool assigns = sign != std::string_view::npos && code[sign] == '=';
        if (code.contains("++") || code.ends_with("= 1") || code.ends_with("+ 1") || code.ends_with("=1")) {
            const auto targets = names_in(code.substr(0, assigns ? sign : code.size()));
            if (!targets.empty()) loop_.counters.emplace_back(targets.back());
        } else if (!(assigns && names_waiting(names.front())) && calls_in(code).empty()) {
            loop_.works = true;
        }
        loop_.works |= calls_work;
    }

    Loop loop_;
};

}  // namespace

Loop Loop::parse(std::span<const std::string> lines) {
    return LoopReader().read(lines);
}

bool names_waiting(std::string_view variable) {
    static const Patterns words(
        "try tries retry retries attempt* poll* wait* elapsed now deadline timeout remaining spin* beat* "
        "heartbeat* idle delay backoff check checks probes sleep* slept nap naps fail* misses endtime clock");
    return words.match_any(words_of(lower_case(variable)));
}

bool names_work(std::string_view variable) {
    static const Patterns words(
        "step* epoch* batch* iter* row* sample* token* done processed progress item* total work* complete* "
        "finished written record* chunk* shard* frame* episode* update* result*");
    return words.match_any(words_of(lower_case(variable))) && !names_waiting(variable);
}

}  // namespace ranktop::hang
