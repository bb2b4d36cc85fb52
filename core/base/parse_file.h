#pragma once

#include <string_view>

#include "core/base/files.h"

namespace graphstep {

/// While it lives, this thread reads zeros where `bytes` reach past the end of a mapped file that has been cut short.
/// Otherwise the system would end the process.
class TruncationGuard {
public:
    explicit TruncationGuard(std::string_view bytes);
    TruncationGuard(const TruncationGuard&) = delete;
    TruncationGuard& operator=(const TruncationGuard&) = delete;
    ~TruncationGuard();

private:
    static void onBusError(int signal, void* address);

    std::string_view bytes_;
    const TruncationGuard* outer_;
};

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
