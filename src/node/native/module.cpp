#include "node/native/module.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "node/native/demangle.hpp"

namespace ranktop::native {
namespace {

constexpr std::size_t max_cached = 4096;

template <typename Cache, typename Make>
const auto& cached(Cache& cache, Address key, const Make& make) {
    if (const auto known = cache.find(key); known != cache.end()) return known->second;
    if (cache.size() == max_cached) cache.clear();
    return cache.emplace(key, make()).first->second;
}

}  // namespace

Module::Module(std::string path, ElfImage image, std::optional<ElfImage> debug_file)
    : path_(std::move(path)), image_(std::move(image)), debug_file_(std::move(debug_file)) {}

std::shared_ptr<const UnwindRule> Module::rule_at(Address address) {
    const std::scoped_lock lock(rules_mutex_);
    return cached(rules_, address, [&] {
        if (!call_frames_) call_frames_.emplace(image_);
        auto rule = call_frames_->rule_at(address);
        return rule ? std::make_shared<const UnwindRule>(std::move(*rule)) : nullptr;
    });
}

std::string Module::function_at(Address address) {
    const std::scoped_lock lock(names_mutex_);
    return cached(functions_, address, [&] { return demangle(symbol_at(address)).plain; });
}

Stack Module::frames_at(Address address, Address shown) {
    const std::scoped_lock lock(names_mutex_);
    return cached(frames_, address + shown, [&] {
        if (!debug_info_) debug_info_.emplace(debug_file_ ? *debug_file_ : image_);
        auto places = debug_info_->places_of(address);
        if (places.empty()) places.emplace_back();
        std::vector<FrameRef> frames;
        frames.reserve(places.size());
        for (auto& place : places) {
            const auto symbol = frames.empty() ? symbol_at(address) : place.inlined_function;
            frames.emplace_back(frame_of(symbol, std::move(place), shown));
        }
        return Stack(std::move(frames));
    });
}

const std::string& Module::symbol_at(Address address) {
    if (!symbol_table_) {
        auto symbols = image_.all_symbols();
        if (symbols.entries.empty() && debug_file_) symbols = debug_file_->all_symbols();
        symbol_table_.emplace().add(symbols);
        // A partial strip may have left these only here.
        symbol_table_->add(image_.exported_symbols());
    }
    return cached(symbols_, address, [&] {
        const auto rule = rule_at(address);
        return symbol_table_->name_at(address,
                                      rule ? rule->function_start : image_.entry_point_near(address));
    });
}

Frame Module::frame_of(const std::string& symbol, SourcePlace place, Address shown) const {
    auto name = demangle(symbol);
    Frame frame{.kind = FrameKind::native,
                .function = std::move(name.plain),
                .qualified_name = std::move(name.signature),
                .file = std::move(place.file),
                .line = place.line,
                .library = path_};
    if (frame.function.empty()) {
        frame.function = fmt::format("{}+{:#x}", base_name(path_), shown);
        frame.offset = shown;
    }
    return frame;
}

}  // namespace ranktop::native
