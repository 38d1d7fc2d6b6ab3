#include "node/procfs/process_dir.hpp"

#include "base/text.hpp"

namespace ranktop::procfs {
namespace {

// The largest of these files is `maps`, at about 100 bytes for each of up to 65,530 mappings by default.
constexpr std::size_t max_file_size = std::size_t{64} << 20;

}  // namespace

Result<ProcessDir> ProcessDir::open(int pid) {
    RANKTOP_LET(directory, Fd::open("/proc/" + std::to_string(pid), O_RDONLY | O_DIRECTORY));
    return ProcessDir(pid, std::move(directory));
}

Result<ProcessDir> ProcessDir::open(ProcessId id) {
    RANKTOP_LET(process, open(id.pid));
    RANKTOP_LET(status, process.stat());
    if (status.start_time != id.start_time) return fail_errno("process " + std::to_string(id.pid), ESRCH);
    return std::move(process);
}

Result<std::string> ProcessDir::read(const std::string& name) const {
    return read_file(name, max_file_size, directory_.get());
}

Result<Stat> ProcessDir::stat() const {
    RANKTOP_LET(text, read("stat"));
    auto parsed = parse_stat(text);
    if (!parsed) return fail_errno("process " + std::to_string(pid_), ESRCH);
    return std::move(*parsed);
}

Result<std::vector<std::string>> ProcessDir::arguments() const {
    RANKTOP_LET(text, read("cmdline"));
    // A process that sets its title pads it with zeros.
    text.erase(text.find_last_not_of('\0') + 1);
    if (text.empty()) return std::vector<std::string>{};
    const auto words = split(text, '\0');
    return std::vector<std::string>(words.begin(), words.end());
}

}  // namespace ranktop::procfs
