#pragma once

#include <map>
#include <string>

#include "base/clock.hpp"
#include "base/fd.hpp"

namespace ranktop::slurm {

/// The right to ask Slurm now, among processes on any hosts that share a folder.
///
/// A lock would stay with a suspended holder, and many shared file systems have none. So the holder creates
/// PATH.0 exclusively, and touches it while it works. If it dies or stands still, whoever first creates
/// PATH.1 takes over, and so on.
class Lease {
public:
    /// How long a holder may go without renewing.
    static constexpr std::chrono::seconds patience{4};

    explicit Lease(std::string path);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() { release(); }

    /// False while another has it. Fails if the folder takes no files.
    Result<bool> acquire();
    void renew() const;
    /// False once another has taken over.
    [[nodiscard]] bool still_held() const;
    void release();

private:
    struct Sighting {
        std::int64_t touched_ns = 0;
        Deadline since;
    };

    [[nodiscard]] std::string ticket(int number) const { return path_ + '.' + std::to_string(number); }
    [[nodiscard]] std::string signature() const;
    bool is_abandoned(int number);

    std::string path_;
    std::string machine_;
    Fd file_;
    int number_ = 0;
    std::map<int, Sighting> sightings_;
};

}  // namespace ranktop::slurm
