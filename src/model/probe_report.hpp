#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "model/probe_fact.hpp"
#include "model/rank_set.hpp"

namespace ranktop {

/// The environment of one host. docs/reference/json.md lists its keys.
struct HostReport {
    std::string host;
    std::string file;  ///< That it was saved in. Empty for a live one.
    Fact facts;        ///< Only `hostname`, `error` and `remedy` if the host did not answer.

    [[nodiscard]] bool answered() const { return !facts["error"]; }
};

/// Who has a value or a fault. The lists are sorted and without repeats.
struct Holders {
    std::vector<std::string> hosts;
    std::vector<std::string> files;  ///< Only for saved reports.
    RankSet ranks;                   ///< Only for what each rank has of its own.
};

struct Difference {
    struct Value {
        Fact value;        ///< Null where it is absent.
        std::string text;  ///< For people: `8.0 MiB`, `4 x NVIDIA A100`, `not set`.
        Holders holders;
        bool odd = false;  ///< Fewer have it than have another.
    };

    std::string key;            ///< `gpu.driver_version`, `envs.NCCL_PROTO`.
    std::vector<Value> values;  ///< The rarest first.
};

/// A known fault.
struct KnownFault {
    std::string id;
    bool warning = true;  ///< Otherwise a note: harmless unless the job needs what it lacks.
    std::string summary;  ///< Lower case, without a full stop, like the remedy.
    std::string remedy;
    Holders holders;
};

struct Drift {
    std::vector<Difference> differences;  ///< Those most likely to break a job first.
    std::vector<KnownFault> findings;     ///< Warnings first.
    std::vector<Error> problems;          ///< Hosts, ranks and probes that gave no answer.
};

/// Lower case, with a dash for each run of dashes, dots and underscores, as installers compare names.
std::string normal_package_name(std::string_view name);

/// What the short form keeps. A package's name must be normal.
bool is_key_package(std::string_view name);
bool is_key_variable(std::string_view name);
bool is_key_library(std::string_view name);

/// Of a host or a rank, whichever form it has.
const Fact& packages_of(const Fact& facts);
const Fact& variables_of(const Fact& facts);

/// These make the short form. The first also leaves out most libraries.
void keep_key_variables(Fact& facts);
void keep_key_packages(Fact& facts);

}  // namespace ranktop
