#include "cli/embedded.hpp"

#include "base/embed.hpp"

RANKTOP_EMBED(agent, RANKTOP_AGENT_FILE)
RANKTOP_EMBED(shim, RANKTOP_SHIM_FILE)
RANKTOP_EMBED(licenses, RANKTOP_LICENSES_FILE)
RANKTOP_EMBED(launch, RANKTOP_DEMO_FOLDER "/launch.py")
RANKTOP_EMBED(train, RANKTOP_DEMO_FOLDER "/train.py")
RANKTOP_EMBED(collectives, RANKTOP_DEMO_FOLDER "/collectives.py")

namespace ranktop::cli {

std::string_view agent_image() {
    return {agent_begin, agent_end};
}

std::string_view shim_image() {
    return {shim_begin, shim_end};
}

std::string_view license_notices() {
    return {licenses_begin, licenses_end};
}

std::vector<EmbeddedFile> demo_files() {
    return {{"launch.py", {launch_begin, launch_end}},
            {"train.py", {train_begin, train_end}},
            {"collectives.py", {collectives_begin, collectives_end}}};
}

}  // namespace ranktop::cli
