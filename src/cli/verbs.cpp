#include "cli/command.hpp"

namespace ranktop::cli {

// The build lists the files NAME_command.cpp, each of which defines NAME_verb().
#define RANKTOP_VERB(name) Verb name##_verb();
#include "verbs.inc"
#undef RANKTOP_VERB

const std::vector<Verb>& verbs() {
#define RANKTOP_VERB(name) name##_verb(),
    static const std::vector<Verb> all{
#include "verbs.inc"  // NOLINT(readability-duplicate-include)
    };
#undef RANKTOP_VERB
    return all;
}

}  // namespace ranktop::cli
