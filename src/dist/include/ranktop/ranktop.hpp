// A rank's place in its job, and collectives on the MPI that the job was started with. C++17.
//
// All of this is inline over ranktop.h, which has the contracts, so any compiler and standard library will
// do.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "ranktop.h"

namespace ranktop {
inline namespace v1 {

/// What every function here throws. Its text gives the cause and the remedy.
class Failure : public std::runtime_error {
public:
    explicit Failure(ranktop_status status) : std::runtime_error(ranktop_error()), status_(status) {}
    [[nodiscard]] ranktop_status status() const { return status_; }

private:
    ranktop_status status_;
};

enum class Operation {
    sum = RANKTOP_SUM,
    product = RANKTOP_PRODUCT,
    min = RANKTOP_MIN,
    max = RANKTOP_MAX,
    logical_and = RANKTOP_LOGICAL_AND,
    logical_or = RANKTOP_LOGICAL_OR,
    logical_xor = RANKTOP_LOGICAL_XOR,
    bitwise_and = RANKTOP_BITWISE_AND,
    bitwise_or = RANKTOP_BITWISE_OR,
    bitwise_xor = RANKTOP_BITWISE_XOR,
};

namespace detail {

inline void check(ranktop_status status) {
    if (status != RANKTOP_OK) throw Failure(status);
}

inline bool is_known(ranktop_status status) {
    if (status != RANKTOP_UNKNOWN) check(status);
    return status == RANKTOP_OK;
}

inline int required(const char* name) {
    int value = 0;
    check(ranktop_number(name, &value));
    return value;
}

inline std::optional<int> number(const char* name) {
    int value = 0;
    return is_known(ranktop_number(name, &value)) ? std::optional<int>(value) : std::nullopt;
}

inline std::string text(const char* name) {
    const char* value = nullptr;
    return is_known(ranktop_text(name, &value)) ? value : "";
}

inline std::vector<std::string> lines(const std::string& text) {
    std::vector<std::string> found;
    for (std::size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
        end = std::min(text.find('\n', begin), text.size());
        found.push_back(text.substr(begin, end - begin));
    }
    return found;
}

template <typename Number>
constexpr ranktop_type type_of() {
    static_assert(std::is_arithmetic_v<Number> && sizeof(Number) <= 8 && !std::is_same_v<Number, bool>,
                  "all_reduce takes integers, float and double");
    constexpr bool is_signed = std::is_signed_v<Number>;
    if (std::is_floating_point_v<Number>) return sizeof(Number) == 4 ? RANKTOP_FLOAT : RANKTOP_DOUBLE;
    if (sizeof(Number) == 1) return is_signed ? RANKTOP_INT8 : RANKTOP_UINT8;
    if (sizeof(Number) == 2) return is_signed ? RANKTOP_INT16 : RANKTOP_UINT16;
    if (sizeof(Number) == 4) return is_signed ? RANKTOP_INT32 : RANKTOP_UINT32;
    return is_signed ? RANKTOP_INT64 : RANKTOP_UINT64;
}

template <typename Sequence>
void broadcast_sequence(Sequence& items, int root) {
    static_assert(std::is_trivially_copyable_v<typename Sequence::value_type>);
    std::uint64_t size = items.size();
    check(ranktop_broadcast(&size, sizeof size, root));
    items.resize(size);
    check(ranktop_broadcast(items.data(), size * sizeof(typename Sequence::value_type), root));
}

}  // namespace detail

// These three throw if the launcher does not give them.
inline int rank() {
    return detail::required("rank");
}
inline int local_rank() {
    return detail::required("local_rank");
}
inline int world_size() {
    return detail::required("world_size");
}

// What is unknown is nothing, or empty.
inline std::optional<int> local_size() {
    return detail::number("local_size");
}
inline std::optional<int> node_index() {
    return detail::number("node_index");
}
inline std::optional<int> num_nodes() {
    return detail::number("num_nodes");
}
inline std::vector<std::string> hosts() {
    return detail::lines(detail::text("hosts"));
}
inline std::vector<std::string> allocated_hosts() {
    return detail::lines(detail::text("allocated_hosts"));
}
inline int cpus_per_node() {
    return detail::required("cpus_per_node");
}
inline int accelerators_per_node() {
    return detail::required("accelerators_per_node");
}
inline std::string launcher() {
    return detail::text("launcher");
}
inline std::string host() {
    return detail::text("host");
}
inline std::string scheduler() {
    return detail::text("scheduler");
}
inline std::string site() {
    return detail::text("site");
}
inline std::string device_type() {
    return detail::text("device_type");
}
inline std::string backend() {
    return detail::text("backend");
}

/// The variable that gave a fact, which has the name of its function: `source_of("local_rank")`.
inline std::string source_of(const std::string& fact) {
    const char* source = nullptr;
    return detail::is_known(ranktop_source(fact.c_str(), &source, nullptr)) ? source : "";
}

/// Whether a fact holds only for the usual placement of ranks.
inline bool is_assumed(const std::string& fact) {
    const char* source = nullptr;
    int assumed = 0;
    return detail::is_known(ranktop_source(fact.c_str(), &source, &assumed)) && assumed != 0;
}

/// Gives false if some rank did not answer in time.
inline bool learn_hosts(double seconds = 10) {
    return detail::is_known(ranktop_learn_hosts(seconds));
}

inline std::string rank_line() {
    const char* line = nullptr;
    detail::check(ranktop_rank_line(nullptr, &line));
    return line;
}

inline std::vector<std::string> read_hostfile(const std::string& path) {
    const char* found = nullptr;
    detail::check(ranktop_read_hostfile(path.c_str(), &found));
    return detail::lines(found);
}

inline void start_mpi() {
    detail::check(ranktop_mpi_start());
}

inline std::string mpi_version() {
    const char* version = nullptr;
    detail::check(ranktop_mpi_version(&version));
    return version;
}

inline void barrier() {
    detail::check(ranktop_barrier());
}

template <typename Value>
void broadcast(Value* values, std::size_t count, int root) {
    static_assert(std::is_trivially_copyable_v<Value>);
    detail::check(ranktop_broadcast(values, count * sizeof(Value), root));
}

/// Gives the root's value.
template <typename Value>
[[nodiscard]] Value broadcast(Value value, int root = 0) {
    static_assert(!std::is_pointer_v<Value>, "give the count and the root too, or pass a std::string");
    broadcast(&value, 1, root);
    return value;
}

template <typename Value>
[[nodiscard]] std::vector<Value> broadcast(std::vector<Value> values, int root = 0) {
    detail::broadcast_sequence(values, root);
    return values;
}

[[nodiscard]] inline std::string broadcast(std::string text, int root = 0) {
    detail::broadcast_sequence(text, root);
    return text;
}

/// `result` may be `values`.
template <typename Number>
void all_reduce(const Number* values, Number* result, std::size_t count,
                Operation operation = Operation::sum) {
    detail::check(ranktop_all_reduce(values, result, count, detail::type_of<Number>(),
                                     static_cast<ranktop_operation>(operation)));
}

template <typename Number>
[[nodiscard]] Number all_reduce(Number value, Operation operation = Operation::sum) {
    Number result{};
    all_reduce(&value, &result, 1, operation);
    return result;
}

template <typename Number>
[[nodiscard]] std::vector<Number> all_reduce(std::vector<Number> values,
                                             Operation operation = Operation::sum) {
    all_reduce(values.data(), values.data(), values.size(), operation);
    return values;
}

}  // namespace v1
}  // namespace ranktop
