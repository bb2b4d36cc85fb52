#pragma once

#include <memory>
#include <string_view>

#include "core/base/files.h"
#include "core/formats/read_model.h"

namespace graphstep {

/// A file as a reader sees it.
struct Source {
    std::shared_ptr<const InputFile> file;
    /// The whole file for a binary format. For a text format, UTF-8 that is rid of what a paste or an editor adds,
    /// with each line still at its own line number.
    std::string_view content;
    ReadOptions options;
};

/// One kind of file, listed by its Dialect. A binary format has `matches`, a text format `start`.
struct Format {
    std::string_view title;
    bool (*matches)(std::string_view bytes) = nullptr;
    bool hasMagicNumber = false;  ///< Then `matches` is sure, and is asked before those that guess.
    /// The offset in `text` at which this format's content starts, or npos. Lines before it are ignored with a note.
    std::size_t (*start)(std::string_view text) = nullptr;
    /// Fills in all of the model but its path.
    Model (*read)(const Source& source) = nullptr;
};

}  // namespace graphstep
