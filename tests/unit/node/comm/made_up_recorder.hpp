#pragma once

#include <array>
#include <bit>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "node/target/memory.hpp"

namespace ranktop {

/// A flight recorder as NCCL's back end fills it, which takes GPUs. It has the members of PyTorch's, in
/// libstdc++'s real containers.
struct MadeUpRecorder {
    template <std::size_t Room>
    struct SmallVector {
        SmallVector() { begin = room.data(); }
        SmallVector(const SmallVector& other) : size(other.size), room(other.room) { begin = room.data(); }
        SmallVector& operator=(const SmallVector&) = delete;
        ~SmallVector() = default;

        std::int64_t* begin = nullptr;
        std::uint32_t size = 0;
        std::uint32_t capacity = Room;
        std::array<std::int64_t, Room> room{};
    };

    struct Entry {
        std::size_t id = 0, group = 0;
        std::tuple<std::string, std::string> names;
        std::size_t collective_number = 0, message_number = 0, operation_number = 0;
        std::string title;
        std::shared_ptr<int> traceback;
        const void *start = nullptr, *end = nullptr;
        std::int64_t created = 0, timeout = 0;
        bool is_message = false;
        std::optional<float> duration;
        std::optional<std::int64_t> seen_started, seen_complete;
        SmallVector<4> input_dimensions;
        std::vector<char> input_types;
        SmallVector<4> output_dimensions;
        std::vector<char> output_types;
        SmallVector<8> sizes;
        bool retired = false;
    };

    bool enabled = true;
    bool captures_stacks = false;
    std::mutex mutex;
    std::vector<Entry> entries;
    std::size_t capacity = 8, next_slot = 0, next_id = 0;
    std::map<std::size_t, std::shared_ptr<int>> states;
    std::map<std::tuple<std::string, std::string>, std::vector<std::uint64_t>> ranks{
        {{"7", "pipeline"}, {12, 4, 8}}};
    std::size_t collectives = 0;

    /// Of `size` floats, in the group named 7. Returns its id.
    std::size_t record(const std::string& title, std::int64_t size = 1, bool has_event = true) {
        const bool is_message = title.contains('-') || title == "nccl:coalesced";
        if (entries.size() < capacity) entries.emplace_back();
        std::destroy_at(&entries[next_slot]);
        auto& entry = *std::construct_at(&entries[next_slot]);
        entry.id = next_id;
        entry.names = {"7", "pipeline"};
        entry.collective_number = is_message ? collectives : ++collectives;
        entry.title = title;
        entry.end = has_event ? this : nullptr;
        entry.is_message = is_message;
        entry.input_dimensions.size = entry.sizes.size = 1;
        entry.input_dimensions.room[0] = 1;
        entry.sizes.room[0] = size;
        entry.input_types = {6};
        next_slot = (next_slot + 1) % capacity;
        return next_id++;
    }

    void retire(std::size_t id, bool is_complete = true) {
        auto& entry = entries[id % capacity];
        if (entry.id != id) return;
        entry.retired = true;
        entry.end = nullptr;
        if (is_complete) entry.seen_complete = 1;
    }

    [[nodiscard]] target::Address address() const { return std::bit_cast<target::Address>(this); }
};

}  // namespace ranktop
