#include "simulator/plan.hpp"

#include <fmt/core.h>

#include "base/environment.hpp"
#include "base/text.hpp"
#include "model/rank_set.hpp"

namespace ranktop::simulator {

Result<Plan> Plan::from_environment() {
    const auto environment = Environment::of_this_process();
    const auto setting = [&](const char* name, std::string_view usual) {
        return std::string(environment.get(name).value_or(usual));
    };
    const auto hosts = parse_number<int>(setting("SIMULATE_HOSTS", ""));
    const auto workers = parse_number<int>(setting("SIMULATE_WORKERS", "0"));
    const auto program = setting("SIMULATE_PROGRAM", "torch");
    const auto course = setting("SIMULATE_COURSE", "moving");
    if (hosts < 2 || hosts > max_job_size / ranks_per_host)
        return fail("SIMULATE_HOSTS must be a number from 2 on");
    if (workers < 0) return fail("SIMULATE_WORKERS must be a number");
    if (program != "torch" && program != "mpi") return fail("SIMULATE_PROGRAM must be torch or mpi");
    if (course != "moving" && course != "hung" && (course != "deadlock" || program != "mpi"))
        return fail("SIMULATE_COURSE must be moving, hung, or for mpi deadlock");
    Plan plan{.hosts = *hosts, .workers = *workers, .log = setting("SIMULATE_LOG", "/dev/null")};
    if (program == "mpi") plan.program = Program::mpi;
    if (course != "moving") plan.course = course == "hung" ? Course::hung : Course::deadlock;
    return plan;
}

std::string host_name(int host) {
    return fmt::format("sim{:06}", host);
}

}  // namespace ranktop::simulator
