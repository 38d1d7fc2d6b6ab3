#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model/moment.hpp"
#include "model/snapshot.hpp"

namespace ranktop::store {

/// Works out the moment of each snapshot in turn, for recordings that hold none.
using Marker = std::function<Moment(const std::shared_ptr<const Snapshot>&)>;

/// A recording, ours or mpiptop's, that may still be growing. Opening ours reads only its index.
class Reader {
public:
    /// Refuses what is no recording. One without a sample yet opens.
    static Result<Reader> open(const std::string& path, Marker marker = {});
    Reader(Reader&&) noexcept;
    Reader& operator=(Reader&&) noexcept;
    ~Reader();

    [[nodiscard]] const std::string& path() const;
    /// One for each sample, oldest first. Valid until `refresh`.
    [[nodiscard]] std::span<const Moment> moments() const;
    /// Whether the job was seen to end after the last sample.
    [[nodiscard]] bool ended() const;
    /// Whether it holds only samples that differ from the one before, as mpiptop's do.
    [[nodiscard]] bool only_changes() const;

    /// The next sample is cheap; any other costs the changes since the full snapshot before it. Fails for one
    /// that turns out to be damaged.
    Result<std::shared_ptr<const Snapshot>> read(std::size_t index);

    /// `index` if that can be read, else the nearest before it that can, else the nearest after it.
    Result<std::size_t> nearest_readable(std::size_t index);

    /// Takes in what has been written since, and says whether anything was. If the file was shortened at its
    /// start, as `--keep` does, indices change: keep a place by its time.
    Result<bool> refresh();

    /// The damage found so far. Reading may add to it.
    [[nodiscard]] const std::vector<Error>& problems() const;

private:
    struct State;
    explicit Reader(std::unique_ptr<State> state);

    std::unique_ptr<State> state_;
};

}  // namespace ranktop::store
