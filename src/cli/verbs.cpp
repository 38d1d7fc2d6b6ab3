#include "cli/command.hpp"

namespace ranktop::cli {

// Each is defined by its NAME_command.cpp.
Verb live_verb();
Verb once_verb();
Verb why_verb();
Verb watch_verb();
Verb jobs_verb();
Verb monitor_verb();
Verb profile_verb();
Verb record_verb();
Verb review_verb();
Verb summarize_verb();
Verb report_verb();
Verb cluster_verb();
Verb probe_verb();
Verb env_verb();
Verb exec_verb();
Verb check_verb();
Verb run_verb();
Verb demo_verb();
Verb manual_verb();
Verb completions_verb();

const std::vector<Verb>& verbs() {
    static const std::vector<Verb> all{live_verb(),   once_verb(),      why_verb(),     watch_verb(),
                                       jobs_verb(),   monitor_verb(),   profile_verb(), record_verb(),
                                       review_verb(), summarize_verb(), report_verb(),  cluster_verb(),
                                       probe_verb(),  env_verb(),       exec_verb(),    check_verb(),
                                       run_verb(),    demo_verb(),      manual_verb(),  completions_verb()};
    return all;
}

}  // namespace ranktop::cli
