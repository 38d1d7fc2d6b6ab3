#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>

#include "node/sample/crew.hpp"

// Reading a process's arguments, variables or mappings takes the lock on its memory map, which one that is
// stuck on a dead mount may hold for ever. Such reads run on other threads, so that it costs the host only
// that process.
namespace ranktop::discover {

/// One for each process. While a read of it is stuck, no other is begun.
class ReadGuard {
public:
    [[nodiscard]] bool is_stuck() const { return token_.use_count() > 1; }

private:
    friend class GuardedReads;
    std::shared_ptr<char> token_ = std::make_shared<char>();
};

/// A batch of reads.
class GuardedReads {
public:
    static constexpr std::chrono::milliseconds usual_patience{300};

    template <typename Value>
    class Answer {
    public:
        /// Null if the read has not ended.
        Value* get() { return done_ ? &value_ : nullptr; }

    private:
        friend class GuardedReads;
        Value value_{};
        std::atomic<bool> done_ = false;
    };

    /// `read` must own all that it uses.
    template <typename Read>
    auto add(const ReadGuard& guard, Read read) {
        auto answer = std::make_shared<Answer<decltype(read())>>();
        if (guard.is_stuck()) return answer;
        crew_->add([answer, token = guard.token_, read = std::move(read)] {
            answer->value_ = read();
            answer->done_ = true;
        });
        return answer;
    }

    void wait(Duration patience = usual_patience) {
        crew_->run(0, Clock::now() + std::chrono::seconds(30), patience);
    }

    /// Nothing if it blocks.
    template <typename Read>
    static std::optional<std::invoke_result_t<Read>> one(const ReadGuard& guard, Read read,
                                                         Duration patience = usual_patience) {
        GuardedReads reads;
        const auto answer = reads.add(guard, std::move(read));
        reads.wait(patience);
        if (answer->get() == nullptr) return std::nullopt;
        return std::move(*answer->get());
    }

private:
    std::shared_ptr<sample::Crew> crew_ = std::make_shared<sample::Crew>();
};

}  // namespace ranktop::discover
