#pragma once

#include <string_view>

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

}  // namespace graphstep
