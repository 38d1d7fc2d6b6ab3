#include "analysis/drift/subject.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/text.hpp"
#include "base/word_patterns.hpp"
#include "model/host_list.hpp"

namespace ranktop::drift {
namespace {

using Offer = std::function<void(const std::string&, const Fact&)>;

constexpr std::string_view process_keys =
    "envs key_envs limits cgroup usable_cpus modules python python_version program libraries nccl.loaded*";

/// These identify, change by the moment, or repeat another key.
constexpr std::string_view ignored_keys =
    "schema hostname error remedy findings ranks rank pid clock envs_as_of shm.free_bytes python.prefix "
    "nccl.packages nccl.config_files nccl.loaded_path pytorch.path mpi.loaded mpi.launcher gpu.details.index "
    "gpu.details.uuid gpu.details.pci_address gpu.details.name gpu.details.vendor gpu.details.faults "
    "rdma.*.state rdma.*.physical_state rdma.*.rate_gbps rdma.*.link_layer network.*.state";

constexpr std::string_view ignored_variables =
    "RANK *_RANK *_RANKID *_LOCALRANKID HOST *HOSTNAME *_HOST *_HOSTID *_NODENAME *_NODE_NAME *_ADDR *_IP "
    "*_PORT "
    "*_PORT_* *_ID *_JOBID *UUID* *_PID *_FD *_SOCK POD_NAME SLURM_* SLURMD_* SRUN_* PBS_* LSB_* LSF_* "
    "PALS_* "
    "PMI_* PMIX_* PRTE_* HYDRA_* HYDI_* OMPI_COMM_WORLD_* OMPI_MCA_ess* OMPI_MCA_orte* OMPI_MCA_pmix* "
    "OMPI_MCA_prte* OMPI_MCA_plm* OMPI_FILE_LOCATION OMPI_NUM_APP_CTX I_MPI_PIN_* I_MPI_INFO_* "
    "MPI_LOCALNRANKS "
    "TORCHELASTIC_ERROR_FILE SSH_* SUDO_* XDG_* DBUS_* TERM* COLORTERM TMUX* STY DISPLAY WINDOWID COLUMNS "
    "LINES "
    "LS_COLORS TMPDIR MOTD_SHOWN MAIL SHLVL PWD OLDPWD _ __KMP_REGISTERED_LIB_*";

constexpr std::string_view device_lists = "*_VISIBLE_DEVICES GPU_DEVICE_ORDINAL ZE_AFFINITY_MASK";

constexpr std::string_view sysprobe_packages =
    "accelerate deepspeed transformers tensorflow torch nvidia-cublas-cu* nvidia-nccl-cu* nvidia-nvshmem-cu* "
    "megatron vllm sglang triton flash-attn deep-ep";
constexpr std::string_view sysprobe_variables =
    "PYTHONPATH LD_LIBRARY_PATH CUDA_HOME CUDA_PATH CUDA_VERSION NVIDIA_DRIVER_CAPABILITIES "
    "NVIDIA_PYTORCH_VERSION NVIDIA_VISIBLE_DEVICES NCCL_IB_HCA NCCL_IB_DISABLE NCCL_IB_TIMEOUT";

/// A key whose null means "none", provided that its probe answered.
struct MayBeAbsent {
    std::string_view key;
    std::string_view probe;
};

constexpr std::array may_be_absent{
    MayBeAbsent{"python_version", "python"}, MayBeAbsent{"pytorch.pytorch_version", "python"},
    MayBeAbsent{"nccl.installed", "python"}, MayBeAbsent{"gpu.devices", "gpu"},
    MayBeAbsent{"mpi.version", "mpi"},       MayBeAbsent{"container", "system"},
    MayBeAbsent{"ptrace_scope", "system"},
};

bool has_answered(const Subject& subject, std::string_view probe) {
    return fits_pattern(subject.report->facts["probes"][probe]["status"].text, "ok absent");
}

void offer_variables(const Fact& variables, const Offer& offer) {
    for (const auto& variable : variables.members) {
        if (fits_pattern(variable.name, ignored_variables)) continue;
        const bool lists_devices = fits_pattern(variable.name, device_lists) &&
                                   !fits_pattern(variable.text, "all none void -1 NoDevFiles");
        // Which devices a process has should differ, but not how many.
        offer("envs." + variable.name,
              lists_devices ? Fact(count_of(split_words(variable.text, ", ").size(), "device")) : variable);
    }
}

void offer_ports(const Fact& ports, const Offer& offer) {
    constexpr std::string_view arrow = " -> ";
    for (const auto& port : ports.members) {
        const auto at = port.text.find(arrow);
        if (at != std::string::npos)
            offer("comm_device." + port.text.substr(0, at), port.text.substr(at + arrow.size()));
    }
}

/// Each field by the values that occur, whatever the number and the order of the devices.
void offer_gpu_details(const Fact& devices, const Offer& offer) {
    std::map<std::string, std::map<std::string, const Fact*>> fields;
    for (const auto& device : devices.members) {
        for (const auto& field : device.members) {
            if (field) fields["gpu.details." + field.name].emplace(field.text, &field);
        }
    }
    for (const auto& [key, values] : fields) {
        if (fits_pattern(key, ignored_keys)) continue;
        auto list = Fact::list();
        for (const auto& [text, value] : values) list.add(*value);
        offer(key, values.size() == 1 ? list.members.front() : list);
    }
}

class Walk {
public:
    Walk(const Subject& subject, const Offer& offer) : subject_(subject), offer_(offer) {}

    void visit(const std::string& key, const Fact& fact) const {
        if (!fact || fits_pattern(key, ignored_keys) ||
            (!subject_.is_process() && fits_pattern(key, process_keys)))
            return;
        // An MPI that is merely installed is nothing to a job.
        if (key == "mpi" && !subject_.is_process() && fact["loaded"].text != "true") return;
        if (key == "envs" || key == "key_envs") {
            offer_variables(fact, offer_);
        } else if (key == "packages" || key == "key_packages") {
            for (const auto& package : fact.members)
                offer_("packages." + normal_package_name(package.name), package);
        } else if (key == "comm_device") {
            offer_ports(fact, offer_);
        } else if (key == "gpu.details") {
            offer_gpu_details(fact, offer_);
        } else if (key == "network") {
            visit_interfaces(fact);
        } else if (key == "probes") {
            for (const auto& probe : fact.members) offer_("probes." + probe.name, probe["status"]);
        } else if (fact.kind == Fact::Kind::record) {
            for (const auto& member : fact.members)
                visit(key.empty() ? member.name : key + "." + member.name, member);
        } else {
            visit_leaf(key, fact);
        }
    }

private:
    void visit_leaf(const std::string& key, const Fact& fact) const {
        // sysprobe takes nvidia-smi's words as they come: a matrix with escape codes, a version with a note.
        if (subject_.is_from_sysprobe() && key.starts_with("gpu.") && fact.kind == Fact::Kind::text) {
            const auto version = fact.text.substr(0, fact.text.find(" ["));
            offer_(key == "gpu.gpu_topo" ? "gpu.nvidia_smi_topo" : key, version);
        } else if (!subject_.is_from_sysprobe() || fact.kind != Fact::Kind::text || !fact.text.empty()) {
            offer_(key, fact);
        }
    }

    void visit_interfaces(const Fact& interfaces) const {
        auto up = Fact::list();
        for (const auto& interface : interfaces.members) {
            // These are named after a hardware address or a container's id.
            if (!fits_pattern(interface["state"].text, "up unknown") ||
                fits_pattern(interface.name, "enx* br-*"))
                continue;
            up.add(interface.name);
            visit("network." + interface.name, interface);
        }
        offer_("network.up", up);
    }

    const Subject& subject_;
    const Offer& offer_;
};

bool lacks_in_section(const Subject& subject, std::string_view section, std::string_view name) {
    const auto& facts = *subject.facts;
    const bool by_sysprobe = subject.is_from_sysprobe();
    if (section == "envs") {
        if (!subject.is_process() || !variables_of(facts)) return false;
        return facts.has("envs") ||
               (by_sysprobe ? fits_pattern(name, sysprobe_variables) : is_key_variable(name));
    }
    if (section == "packages") {
        if (!packages_of(facts)) return false;
        return facts.has("packages") ||
               (by_sysprobe ? fits_pattern(name, sysprobe_packages) : is_key_package(name));
    }
    if (section == "comm_device") return facts[section] && (!by_sysprobe || name.starts_with("mlx5_"));
    if (section == "nccl") return name.starts_with("config.") && facts[section]["config"];
    // A build for the processor alone, where another has CUDA.
    if (section == "pytorch") return name == "pytorch_cuda_version" && !by_sysprobe && facts[section];
    return section == "kernel_modules" && facts[section];
}

/// Runs of digits, and what is between them.
std::vector<std::string_view> pieces_of(std::string_view text) {
    constexpr std::string_view digits = "0123456789";
    std::vector<std::string_view> pieces;
    while (!text.empty()) {
        pieces.push_back(text.substr(
            0, digits.contains(text[0]) ? text.find_first_not_of(digits) : text.find_first_of(digits)));
        text.remove_prefix(pieces.back().size());
    }
    return pieces;
}

std::string without_own_host(const Subject& subject, std::string text) {
    const auto& name = subject.report->facts["hostname"].text;
    for (const auto& spelling : {name, short_host_name(name), subject.report->host}) {
        if (spelling.size() < 2) continue;
        for (auto at = text.find(spelling); at != std::string::npos; at = text.find(spelling, at + 1))
            text.replace(at, spelling.size(), "\n");
    }
    return text;
}

bool is_own_number(const Subject& subject, std::string_view piece) {
    const auto number = parse_number<int>(piece);
    return number && subject.rank &&
           (number == subject.rank || number == subject.local_rank || piece == (*subject.facts)["pid"].text);
}

}  // namespace

std::vector<Subject> subjects_of(std::span<const HostReport> reports) {
    std::vector<Subject> subjects;
    for (const auto& report : reports) {
        if (!report.answered()) continue;
        subjects.push_back({&report, &report.facts});
        int local_rank = 0;
        for (const auto& rank : report.facts["ranks"].members) {
            const auto number = parse_number<int>(rank["rank"].text);
            if (number && !rank["error"]) subjects.push_back({&report, &rank, number, local_rank});
            ++local_rank;
        }
    }
    return subjects;
}

Holders holders_of(std::span<const Subject* const> subjects) {
    std::set<std::string> hosts;
    std::set<std::string> files;
    std::set<int> ranks;
    for (const auto* subject : subjects) {
        hosts.insert(subject->report->host);
        if (!subject->report->file.empty()) files.insert(subject->report->file);
        if (subject->rank) ranks.insert(*subject->rank);
    }
    Holders holders{{hosts.begin(), hosts.end()}, {files.begin(), files.end()}};
    for (const int rank : ranks) holders.ranks.insert(rank);
    return holders;
}

void for_each_comparable(const Subject& subject, const Offer& offer) {
    Walk(subject, offer).visit("", *subject.facts);
}

bool is_known_to_lack(const Subject& subject, std::string_view key) {
    const auto section = key.substr(0, key.find('.'));
    const auto absent = std::ranges::find(may_be_absent, key, &MayBeAbsent::key);
    if (absent == may_be_absent.end())
        return section != key && lacks_in_section(subject, section, key.substr(section.size() + 1));
    if (key == "python_version" ? !subject.is_process() : subject.rank.has_value()) return false;
    if (key == "mpi.version" && (*subject.facts)["mpi"]) return false;
    return subject.is_from_sysprobe() ? subject.facts->has(section) : has_answered(subject, absent->probe);
}

bool differ_only_in_identity(const Subject& one, std::string_view its, const Subject& other,
                             std::string_view others) {
    if (its == others) return true;
    const auto left = without_own_host(one, std::string(its));
    const auto right = without_own_host(other, std::string(others));
    // A setting of 0 on rank 0 and of 1 on rank 1 is a real difference.
    if (left == right || !its.contains('/')) return left == right;
    return std::ranges::equal(
        pieces_of(left), pieces_of(right), [&](std::string_view mine, std::string_view theirs) {
            return mine == theirs || (is_own_number(one, mine) && is_own_number(other, theirs));
        });
}

}  // namespace ranktop::drift
