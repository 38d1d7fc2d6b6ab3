#include "node/comm/gloo_backend.hpp"

#include <pthread.h>

#include <numeric>

#include "node/comm/gloo_messages.hpp"
#include "node/comm/message_list.hpp"

namespace ranktop::comm::gloo {
namespace {

constexpr std::size_t max_backends = 4;
constexpr std::size_t max_devices = 16;
constexpr std::size_t max_workers = 2 * max_devices;

/// More than any of these objects has, short of a work.
using Words = std::array<Address, 96>;

struct Identity {
    std::int32_t rank, size, debug_level;
    String name, description;
};

/// A group has hash maps from small numbers to its back ends.
std::vector<Address> backends_of(Memory& memory, Address group) {
    struct Node {
        Address next, key, backend;
    };
    std::vector<Address> backends;
    const auto bytes = fetch_array<std::byte>(memory, group, sizeof(Words));
    for (std::size_t offset = 0; offset < bytes.size(); offset += word) {
        const auto map = field<HashMap>(bytes, offset);
        Address next = map.is_sound() ? map.first : 0;
        for (std::size_t i = 0; next != 0 && i < max_backends; ++i) {
            const auto node = fetch<Node>(memory, next);
            backends.push_back(node.backend);
            next = node.next;
        }
    }
    return backends;
}

/// The first of some words that points to an object of a type.
std::optional<std::size_t> index_of_pointer(Memory& memory, std::span<const Address> words, Address type) {
    std::vector<Address> pointers;
    for (const Address value : words) pointers.push_back(is_pointer(value) ? value : 0);
    const auto types = fetch_each<Address>(memory, pointers);
    const auto found = std::ranges::find(types, type);
    if (type == 0 || found == types.end()) return std::nullopt;
    return found - types.begin();
}

std::optional<std::size_t> find_identity(Memory& memory, Address address, std::span<const std::byte> bytes,
                                         const std::string& name) {
    for (std::size_t offset = word; offset <= 4 * word; offset += word) {
        const auto identity = field<Identity>(bytes, offset);
        const Address text = address + offset + offsetof(Identity, name);
        if (identity.rank >= 0 && identity.rank < identity.size && identity.size <= max_job_size &&
            identity.name.is_sound_at(text) && identity.description.is_sound_at(text + sizeof(String)) &&
            identity.name.read(memory, text) == name)
            return offset;
    }
    return std::nullopt;
}

/// A work keeps its one tensor in a vector, and then its root and its tag, at these distances from that.
struct RootedWork {
    std::string_view operation;
    std::size_t root, tag;
};

constexpr auto rooted_works = std::to_array<RootedWork>(
    {{"broadcast", 24, 32}, {"reduce", 24, 64}, {"gather", 24, 28}, {"scatter", 48, 52}});

}  // namespace

struct Backend::State {
    Vector contexts, threads;
    std::uint32_t is_stopping, collectives;
    Deque queue;
    Vector running;
    pthread_mutex_t mutex;
    std::array<pthread_cond_t, 2> conditions;
    std::uint64_t calls;

    [[nodiscard]] bool is_sound() const {
        return contexts.is_sound() && contexts.words() >= 2 && threads.is_sound() &&
               contexts.words() <= 2 * max_devices && running.is_sound() &&
               running.words() == threads.words() && running.words() > 0 && running.words() <= max_workers;
    }
};

std::optional<Backend> Backend::of_group(Memory& memory, const Types& types, Address address,
                                         const std::string& name) {
    for (const Address candidate : backends_of(memory, address)) {
        const auto words = fetch<Words>(memory, candidate);
        if (words[0] != types.backend) continue;
        const auto bytes = std::as_bytes(std::span(words));
        const auto identity = find_identity(memory, candidate, bytes, name);
        const auto options = index_of_pointer(memory, words, types.options);
        if (!identity || !options) continue;
        auto offset = (*options + 1) * word;
        while (offset < bytes.size() && !field<State>(bytes, offset).is_sound()) offset += word;
        const auto state = field<State>(bytes, offset);
        if (!state.is_sound()) continue;

        Backend backend;
        backend.types_ = types;
        backend.address_ = candidate;
        backend.state_ = candidate + offset;
        backend.context_list_ = state.contexts;
        backend.name_ = name;
        const auto known = field<Identity>(bytes, *identity);
        backend.description_ =
            known.description.read(memory, candidate + *identity + offsetof(Identity, description));
        backend.size_ = known.size;
        backend.read_members(memory, words[*options]);
        const auto shared =
            fetch_array<std::array<Address, 2>>(memory, state.contexts.begin, state.contexts.words() / 2);
        for (const auto& [context, count] : shared) {
            const auto members = fetch<std::array<Address, 8>>(memory, context);
            if (const auto index = index_of_pointer(memory, members, types.context))
                backend.contexts_.push_back(members[*index]);
        }
        return backend;
    }
    return std::nullopt;
}

void Backend::read_members(Memory& memory, Address options) {
    if (description_ == "default_pg") {
        ranks_.resize(size_);
        std::iota(ranks_.begin(), ranks_.end(), 0);
    }
    const auto bytes = fetch_array<std::byte>(memory, options, sizeof(Words) / 3);
    for (std::size_t offset = 0; ranks_.empty() && offset < bytes.size(); offset += word) {
        const auto ranks = field<Vector>(bytes, offset);
        if (ranks.bytes() == size_ * word) ranks_ = read_ranks(memory, ranks);
    }
    members_ = as_members(ranks_);
}

bool Backend::read(Memory& memory, Comm& comm) {
    const auto state = fetch<State>(memory, state_);
    if (fetch<Address>(memory, address_) != types_.backend || state.contexts != context_list_ ||
        !state.is_sound())
        return false;
    read_group(memory, state, comm);
    if (std::exchange(calls_, state.calls) != state.calls) idle_reads_ = 0;
    const auto pending = idle_reads_ == 2 ? 0 : read_messages(memory, comm);
    idle_reads_ = pending == 0 ? std::min(idle_reads_ + 1, 2) : 0;
    add_traffic(comm, 2 * state.calls - pending);
    return true;
}

void Backend::read_group(Memory& memory, const State& state, Comm& comm) const {
    auto works = fetch_array<Address>(memory, state.running.begin, state.running.words());
    std::erase(works, 0);
    auto group = std::ranges::find_if(
        comm.groups, [&](const ProcessGroup& one) { return one.name == name_ && one.backend == "gloo"; });
    if (group == comm.groups.end()) {
        const auto open =
            std::min<std::uint64_t>(works.size() + state.queue.bytes() / word, state.collectives);
        group = comm.groups.insert(group, {.name = name_,
                                           .started = state.collectives,
                                           .finished = state.collectives - open,
                                           .backend = "gloo"});
    }
    group->description = description_;
    group->members = members_;
    for (auto& collective : group->open) collective.root = root_of(memory, works, collective);
}

std::optional<int> Backend::root_of(Memory& memory, std::span<const Address> works,
                                    const Collective& collective) const {
    constexpr std::size_t max_work_size = 2048;
    const auto* const shape = std::ranges::find(rooted_works, collective.operation, &RootedWork::operation);
    if (shape == rooted_works.end()) return std::nullopt;
    std::vector<std::uint32_t> roots;
    for (const Address work : works) {
        const auto bytes = fetch_array<std::byte>(memory, work, max_work_size);
        for (std::size_t offset = 0; offset + shape->tag < bytes.size(); offset += word) {
            const auto tensors = field<Vector>(bytes, offset);
            const auto root = field<std::uint32_t>(bytes, offset + shape->root);
            if (tensors.is_sound() && tensors.bytes() == word && tensors.limit == tensors.end &&
                std::cmp_less(root, size_) &&
                field<std::uint32_t>(bytes, offset + shape->tag) == collective.number - 1)
                roots.push_back(root);
        }
    }
    if (roots.empty() || std::ranges::count(roots, roots.front()) != std::ssize(roots)) return std::nullopt;
    return job_rank(roots.front());
}

std::size_t Backend::read_messages(Memory& memory, Comm& comm) const {
    std::size_t count = 0;
    for (const Address context : contexts_) {
        for (auto& message : pending_messages(memory, types_, context, comm)) {
            if (message.peer) message.peer = job_rank(*message.peer);
            message.communicator = name_;
            message.members = members_;
            comm.pending.push_back(std::move(message));
            ++count;
        }
    }
    return count;
}

std::optional<int> Backend::job_rank(std::size_t rank) const {
    return rank < ranks_.size() && ranks_[rank] >= 0 ? std::optional(ranks_[rank]) : std::nullopt;
}

}  // namespace ranktop::comm::gloo
