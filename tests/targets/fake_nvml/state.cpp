#include "state.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <sstream>

namespace fake {
namespace {

nvmlDevice_t handle_for(std::size_t device, std::size_t instance) {
    static std::array<std::array<char, 16>, 64> places;
    return reinterpret_cast<nvmlDevice_t>(&places.at(device).at(instance));
}

Entry parse(const std::string& line) {
    Entry entry;
    std::istringstream words(line);
    words >> entry.kind;
    for (std::string key, value; std::getline(words >> std::ws, key, '=') && words >> std::quoted(value);)
        entry.settings[key] = value;
    return entry;
}

std::optional<std::string> find(const std::string& kind, nvmlDevice_t handle, const std::string& key) {
    for (const auto& entry : entries(kind)) {
        if ((handle == nullptr || entry.handle == handle) && entry.settings.contains(key))
            return entry.settings.at(key);
    }
    return std::nullopt;
}

nvmlReturn_t misbehave(const std::string& function, const std::string& kind, nvmlDevice_t handle) {
    while (find(kind, handle, "hang") == function) ::usleep(20'000);
    std::istringstream failures(find(kind, handle, "fail").value_or(""));
    for (std::string failure; std::getline(failures, failure, ',');) {
        if (failure.starts_with(function + ":"))
            return static_cast<nvmlReturn_t>(std::stoi(failure.substr(function.size() + 1)));
    }
    return NVML_SUCCESS;
}

}  // namespace

unsigned long long Entry::number(const std::string& key, unsigned long long otherwise) const {
    return settings.contains(key) ? std::stoull(settings.at(key), nullptr, 0) : otherwise;
}

std::vector<Entry> entries(const std::string& kind) {
    const char* path = std::getenv("FAKE_NVML");
    std::ifstream file(path == nullptr ? "" : path);
    std::vector<Entry> found;
    std::size_t device = 0;
    std::size_t instance = 0;
    for (std::string line; std::getline(file, line);) {
        auto entry = parse(line);
        if (entry.kind == "device") {
            ++device;
            instance = 0;
        }
        if (entry.kind == "instance") ++instance;
        entry.handle = handle_for(device, instance);
        entry.device = handle_for(device, 0);
        if (entry.kind == kind) found.push_back(std::move(entry));
    }
    return found;
}

std::optional<std::string> setting(const std::string& key) {
    return find("system", nullptr, key);
}

std::optional<std::string> setting(nvmlDevice_t handle, const std::string& key) {
    const auto value = find("device", handle, key);
    return value ? value : find("instance", handle, key);
}

std::optional<unsigned long long> number(nvmlDevice_t handle, const std::string& key) {
    const auto text = setting(handle, key);
    return text ? std::optional(std::stoull(*text, nullptr, 0)) : std::nullopt;
}

nvmlReturn_t copy_text(const std::optional<std::string>& text, char* buffer, unsigned size) {
    if (!text) return NVML_ERROR_NOT_SUPPORTED;
    if (text->size() >= size) return NVML_ERROR_INSUFFICIENT_SIZE;
    std::copy_n(text->c_str(), text->size() + 1, buffer);
    return NVML_SUCCESS;
}

nvmlReturn_t enter(const std::string& function, nvmlDevice_t handle) {
    if (const auto status = misbehave(function, "system", nullptr);
        status != NVML_SUCCESS || handle == nullptr)
        return status;
    return setting(handle, "lost") ? NVML_ERROR_GPU_IS_LOST : misbehave(function, "device", handle);
}

}  // namespace fake
