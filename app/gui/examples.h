#pragma once

#include <QString>
#include <span>

namespace graphstep {

/// A small model that is built into the program.
struct Example {
    const char* file;
    const char* icon;
    const char* title;
    const char* description;

    /// Readers need a real file, so this copies the example into the user's cache. Throws Error.
    [[nodiscard]] QString unpack() const;
};

[[nodiscard]] std::span<const Example> examples();

}  // namespace graphstep
