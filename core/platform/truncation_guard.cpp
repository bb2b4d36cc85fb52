#include "core/platform/truncation_guard.h"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <mutex>
#include <utility>

namespace graphstep {
namespace {

thread_local const TruncationGuard* innermost = nullptr;
const auto pageBytes = std::size_t(sysconf(_SC_PAGESIZE));

}  // namespace

TruncationGuard::TruncationGuard(std::string_view bytes) : bytes_(bytes), outer_(std::exchange(innermost, this)) {
    static std::once_flag installed;
    std::call_once(installed, [] {
        struct sigaction action{};
        action.sa_flags = SA_SIGINFO;
        action.sa_sigaction = [](int signal, siginfo_t* info, void*) { onBusError(signal, info->si_addr); };
        sigaction(SIGBUS, &action, nullptr);
    });
}

TruncationGuard::~TruncationGuard() {
    innermost = outer_;
}

void TruncationGuard::onBusError(int signal, void* address) {
    char* page = static_cast<char*>(address) - reinterpret_cast<std::uintptr_t>(address) % pageBytes;
    for (const TruncationGuard* guard = innermost; guard != nullptr; guard = guard->outer_) {
        const char* end = guard->bytes_.data() + guard->bytes_.size();
        if (page >= guard->bytes_.data() && page < end &&
            mmap(page, end - page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED) {
            return;
        }
    }
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

}  // namespace graphstep
