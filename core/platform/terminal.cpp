#include "core/platform/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>

namespace graphstep {
namespace {

std::atomic<std::atomic<bool>*> pauseFlag = nullptr;

void onInterrupt(int signal) {
    // A second Ctrl+C ends a program that is slow to pause.
    if (std::atomic<bool>* flag = pauseFlag; flag == nullptr || flag->exchange(true)) {
        std::signal(signal, SIG_DFL);
        std::raise(signal);
    }
}

}  // namespace

bool isTerminal(std::FILE* stream) {
    return isatty(fileno(stream)) != 0;
}

int terminalColumns(std::FILE* stream) {
    winsize window{};
    ioctl(fileno(stream), TIOCGWINSZ, &window);
    return window.ws_col > 0 ? window.ws_col : 80;
}

void pauseOnInterrupt(std::atomic<bool>* flag) {
    pauseFlag = flag;
    std::signal(SIGINT, onInterrupt);
    std::signal(SIGTERM, onInterrupt);
}

}  // namespace graphstep
