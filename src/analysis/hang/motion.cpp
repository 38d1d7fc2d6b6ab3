#include "analysis/hang/motion.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/core.h>

#include "analysis/hang/source_text.hpp"
#include "model/python_library.hpp"

namespace ranktop::hang {
namespace {

constexpr double nearly_all = 0.8;

/// A counter gives a new value each time. Reading the same state in two ways gives the same two in turn.
bool digest_has_moved(const ThreadTrack& thread) {
    std::vector<std::uint32_t> values;
    for (const auto& look : thread.looks) {
        const auto digest = look.thread->digest;
        if (digest && (values.empty() || values.back() != *digest)) values.push_back(*digest);
    }
    if (values.size() < 2) return false;
    const auto distinct = std::set(values.begin(), values.end()).size();
    return distinct > 1 && (distinct == values.size() || distinct > 4);
}

/// Finds the variables that changed between looks, in the frames that stayed.
class ChangeFinder {
public:
    explicit ChangeFinder(double seconds) : seconds_(seconds) {}

    void compare(const Thread& before, const Thread& after) {
        if (&before == &after || before.variables == after.variables) return;
        const auto frames = shared_frames(before.stack, after.stack);
        const auto earlier = unshared(before.variables, after.variables, frames.size());
        auto old = earlier.begin();
        for (const auto* one : unshared(after.variables, before.variables, frames.size())) {
            const auto& variable = *one;
            const auto is_namesake = [&](const Variable* other) {
                return other->frame == variable.frame && other->name == variable.name;
            };
            // They mostly come in the same order.
            if (old != earlier.end()) ++old;
            if (old == earlier.end() || !is_namesake(*old)) old = std::ranges::find_if(earlier, is_namesake);
            if (old == earlier.end() || (*old)->value == variable.value) continue;
            const auto library = python_library_of(frames[variable.frame]->file);
            if (library && (library->name == standard_library || !variable.number)) continue;
            spans_.try_emplace(variable.name, *old, &variable).first->second.second = &variable;
        }
    }

    [[nodiscard]] std::vector<Change> changes() const {
        std::vector<Change> changes;
        for (const auto& [name, span] : spans_) {
            const auto [first, last] = span;
            changes.push_back({.name = std::string(name),
                               .from = first->value,
                               .to = last->value,
                               .is_number = first->number && last->number,
                               .is_private = last->scope != Scope::module && !name.contains('.'),
                               .is_waiting = names_waiting(name) || is_clock(*first, *last)});
        }
        return changes;
    }

private:
    /// Those of the first frames that have a value, without the pieces that both lists hold.
    static std::vector<const Variable*> unshared(const VariableList& variables, const VariableList& others,
                                                 std::size_t frame_count) {
        std::vector<const Variable*> starts;
        for (auto at = others.begin(); at != others.end(); at.skip_piece()) starts.push_back(&*at);
        std::vector<const Variable*> found;
        for (const auto* list = &variables; !list->empty(); list = &list->rest()) {
            for (const auto& piece : list->pieces()) {
                if (std::ranges::find(starts, piece->data()) != starts.end()) continue;
                for (const auto& variable : *piece) {
                    if (variable.frame >= 0 && std::cmp_less(variable.frame, frame_count) &&
                        !variable.type.empty())
                        found.push_back(&variable);
                }
            }
        }
        return found;
    }

    /// The Python frames of `after`, as far as `before` has the same functions.
    static std::vector<const Frame*> shared_frames(const Stack& before, const Stack& after) {
        const auto python_frames = [](const Stack& stack) {
            std::vector<const Frame*> frames;
            for (const auto& frame : stack.frames()) {
                if (frame->kind == FrameKind::python) frames.push_back(&*frame);
            }
            return frames;
        };
        auto frames = python_frames(after);
        const auto earlier = python_frames(before);
        const auto same = [](const Frame* a, const Frame* b) {
            return a == b || (a->function == b->function && a->file == b->file);
        };
        frames.erase(std::ranges::mismatch(frames, earlier, same).in1, frames.end());
        return frames;
    }

    [[nodiscard]] bool is_clock(const Variable& first, const Variable& last) const {
        if (last.type != "float" || !first.number || !last.number || names_work(last.name)) return false;
        return std::abs(std::abs(*last.number - *first.number) - seconds_) < 0.35 * seconds_;
    }

    double seconds_;
    std::map<std::string_view, std::pair<const Variable*, const Variable*>> spans_;
};

/// Whether the thread's own line, or a block around it, names the variable.
bool is_at_hand(const ThreadTrack& thread, std::string_view variable) {
    const auto name = variable.substr(variable.rfind('.') + 1);
    const auto names_it = [&](const std::string& line) {
        return std::ranges::count(names_in(bare_code(line)), name) != 0;
    };
    const auto* source = thread.site().source;
    return source != nullptr &&
           (std::ranges::any_of(source->blocks, names_it) || std::ranges::any_of(source->loop, names_it));
}

std::vector<Change> changes_of(const ThreadTrack& thread, const ProcessTrack& process) {
    ChangeFinder finder(thread.seconds);
    for (std::size_t i = 1; i < thread.looks.size(); ++i)
        finder.compare(*thread.looks[i - 1].thread, *thread.looks[i].thread);
    auto changes = finder.changes();
    if (changes.empty()) return changes;
    // A heartbeat in another thread shows among the module's variables here too.
    const bool others_ran = std::ranges::any_of(process.threads, [&](const ThreadTrack& other) {
        return &other != &thread && !other.thread().variables.empty() && has_run(other);
    });
    std::erase_if(changes, [&](const Change& change) {
        return others_ran && !change.is_private && !names_work(change.name) &&
               !is_at_hand(thread, change.name);
    });
    std::ranges::sort(changes, {}, [](const Change& change) {
        return std::tuple(change.is_waiting, !names_work(change.name), !change.is_number, change.name.size(),
                          change.name);
    });
    return changes;
}

}  // namespace

std::string Change::text() const {
    return is_number && from != to ? fmt::format("{} went from {} to {}", name, from, to) : name + " changes";
}

const Change* Motion::progress() const {
    return changes.empty() || changes.front().is_waiting ? nullptr : &changes.front();
}

bool has_run(const ThreadTrack& thread) {
    const auto* first = thread.looks.front().usage;
    const auto* last = thread.looks.back().usage;
    return first == nullptr || last == nullptr || *first != *last;
}

const Loop* usual_loop(const ThreadTrack& thread) {
    for (const auto* look : {&thread.looks.back(), &thread.looks[thread.looks.size() / 2]}) {
        const auto& loop = look->site->loop;
        const auto is_inside = [&](const ThreadLook& other) {
            return other.site->loop && other.site->loop->header == loop->header;
        };
        if (loop && thread.share(is_inside) >= nearly_all) return &*loop;
    }
    return nullptr;
}

Motion motion_of(const ThreadTrack& thread, const ProcessTrack& process) {
    Motion motion{.ran = has_run(thread), .loop = usual_loop(thread)};
    const auto* first = thread.looks.front().usage;
    const auto* last = thread.looks.back().usage;
    if (first != nullptr && last != nullptr && thread.seconds > 0 && last->runs >= first->runs) {
        motion.wakings = last->runs - first->runs;
        motion.cpu_share =
            (static_cast<double>(last->cpu_us) - static_cast<double>(first->cpu_us)) / 1e6 / thread.seconds;
    }
    motion.running_share = thread.share([](const ThreadLook& look) { return !look.thread->wait; });
    for (auto look = thread.looks.begin(); look != thread.looks.end(); ++look) {
        const auto is_there = [&](const ThreadLook& earlier) {
            return earlier.site->place == look->site->place;
        };
        motion.places += std::none_of(thread.looks.begin(), look, is_there) ? 1 : 0;
    }
    motion.has_digest =
        thread.share([](const ThreadLook& look) { return look.thread->digest.has_value(); }) > 0.5;
    if (!motion.ran) return motion;
    motion.digest_moved = digest_has_moved(thread);
    motion.changes = changes_of(thread, process);
    return motion;
}

}  // namespace ranktop::hang
