#pragma once

#include <functional>
#include <string>

#include "base/json_reader.hpp"

namespace ranktop::slurm {

/// Cuts a stream of JSON documents into the objects of their lists, and parses these one at a time: Slurm
/// spends over 6 kB on a job, so the document of a long queue would not fit in memory.
class JsonSplitter {
public:
    struct Handlers {
        /// An object in a list that is the document, or its member `key`.
        std::function<Result<>(std::string_view key, JsonValue item)> on_item;
        /// The document, with a zero in place of each of those objects.
        std::function<Result<>(JsonValue document)> on_document;
    };

    JsonSplitter(Handlers handlers, std::size_t first_line)
        : handlers_(std::move(handlers)), line_(first_line) {}

    Result<> feed(std::string_view bytes);
    [[nodiscard]] Result<> finish() const;

private:
    [[nodiscard]] std::string& text() { return item_depth_ > 0 ? item_ : document_; }
    std::size_t take_string(std::string_view bytes);
    void open(char bracket);
    Result<> close(char bracket);

    Handlers handlers_;
    std::size_t line_;
    std::string document_, item_, key_;
    std::size_t document_line_ = 0, item_line_ = 0;
    std::size_t string_start_ = 0;  ///< Of the last string in `document_`.
    int depth_ = 0;
    int list_depth_ = 0;  ///< Inside the list whose objects are cut out; 0 outside one.
    int item_depth_ = 0;
    bool in_string_ = false;
    bool escaped_ = false;
};

}  // namespace ranktop::slurm
