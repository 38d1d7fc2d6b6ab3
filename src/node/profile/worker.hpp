#pragma once

#include <memory>
#include <vector>

#include "node/profile/subject.hpp"

namespace ranktop::profile {

/// A thread that samples some processes in every slot. It ends with the schedule or with this object, and is
/// not waited for: a process can block it for good.
class Worker {
public:
    using Subjects = std::vector<std::shared_ptr<Subject>>;

    static Result<std::unique_ptr<Worker>> start(const Schedule& schedule);
    ~Worker();
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;

    /// It samples these until the lease ends, and then rests until the next call.
    void assign(Subjects subjects, Deadline lease_end);

    /// The process that it has been reading since before `time`, if there is one.
    [[nodiscard]] const Subject* stuck_on(Clock::time_point time) const;

private:
    struct Shared;
    explicit Worker(std::shared_ptr<Shared> shared) : shared_(std::move(shared)) {}

    std::shared_ptr<Shared> shared_;
};

}  // namespace ranktop::profile
