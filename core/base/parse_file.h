#pragma once

#include <string_view>

#include "core/base/files.h"
#include "core/platform/truncation_guard.h"

namespace graphstep {

/// Returns `parse(file.bytes())`. If the file was written to meanwhile it fails and says so, whatever `parse` did.
template <typename Parse>
[[nodiscard]] auto parseFile(const InputFile& file, Parse parse) {
    const auto requireUnchanged = [&] { file.read(0, {}); };
    const TruncationGuard guard(file.bytes());
    auto result = [&] {
        try {
            return parse(file.bytes());
        } catch (...) {
            requireUnchanged();
            throw;
        }
    }();
    requireUnchanged();
    return result;
}

}  // namespace graphstep
