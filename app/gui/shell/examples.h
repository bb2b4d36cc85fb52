#pragma once

#include <QStringList>
#include <span>

namespace graphstep {

/// A small model that is built into the program.
struct Example {
    const char* file;
    const char* icon;
    const char* title;
    const char* description;
    const char* counterpart = nullptr;  ///< A model to compare it with.
    const char* companion = nullptr;    ///< A file that one of the two wants beside it: weights, or its source.

    const char* input = nullptr;  ///< A picture for its first input.

    /// Readers need a real file, so this copies the example into the user's cache. Gives the files to open. Throws
    /// Error.
    [[nodiscard]] QStringList unpack() const;
    /// The same for `input`; empty if there is none.
    [[nodiscard]] QString unpackInput() const;
};

[[nodiscard]] std::span<const Example> examples();

}  // namespace graphstep
