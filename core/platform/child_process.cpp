#include "core/platform/child_process.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <reproc++/reproc.hpp>

#include "core/base/error.h"
#include "core/base/parallel.h"

namespace graphstep {
namespace {

constexpr reproc::milliseconds pollInterval(20);
constexpr std::size_t keptWords = 4096;

/// Reads more of the child's standard error, and keeps its end.
void listen(reproc::process& process, std::string& words) {
    std::array<std::uint8_t, keptWords> buffer{};
    if (const auto [count, error] = process.read(reproc::stream::err, buffer.data(), buffer.size()); !error) {
        words.append(buffer.begin(), buffer.begin() + count);
        words.erase(0, words.size() - std::min(words.size(), keptWords));
    }
}

std::string causeOf(int status) {
    // As a shell does, reproc gives a signal's number added to 128.
    const int signal = status - 128;
    return signal > 0 && signal < 32 ? strsignal(signal) : text("exit code {}", status);
}

}  // namespace

struct ChildProcess::Running {
    // Files rather than pipes, so that neither side waits for the other and large results need no copy.
    ScratchFile output = ScratchFile::inMemory();
    reproc::process process;
};

ChildProcess::ChildProcess(const std::string& program, std::string_view input) {
    try {
        running_ = std::make_unique<Running>();
        ScratchFile given = ScratchFile::inMemory();
        given.append(input);
        reproc::options options;
        options.redirect.in = {.type = reproc::redirect::handle_, .handle = given.descriptor()};
        options.redirect.out = {.type = reproc::redirect::handle_, .handle = running_->output.descriptor()};
        options.redirect.err = {.type = reproc::redirect::pipe};
        options.stop.first = {reproc::stop::kill, reproc::infinite};
        const std::array<const char*, 2> arguments{program.c_str(), nullptr};
        if (const std::error_code error = running_->process.start(arguments.data(), options)) {
            throw Error(ErrorKind::Io, error.message());
        }
    } catch (const Error& error) {
        startFault_ = text("cannot start {}: {}", program, error.message());
    }
}

ChildProcess::~ChildProcess() = default;

ChildResult ChildProcess::finish(std::chrono::milliseconds limit, const std::function<bool()>& shouldStop) {
    using enum ChildResult::Ending;
    if (!startFault_.empty()) {
        return {.ending = NotStarted, .cause = startFault_};
    }
    const auto deadline = std::chrono::steady_clock::now() + limit;
    const std::unique_ptr<Running> running = std::move(running_);
    ChildResult result{.ending = Stopped};
    while (!shouldStop() && std::chrono::steady_clock::now() <= deadline) {
        // A signal that interrupts the wait leaves no events.
        const int events = running->process.poll(reproc::event::err | reproc::event::exit, pollInterval).first;
        if ((events & reproc::event::err) != 0) {
            listen(running->process, result.lastWords);
        } else if ((events & reproc::event::exit) != 0) {
            const auto [status, error] = running->process.wait(reproc::infinite);
            if (error == std::errc::interrupted) {
                continue;
            }
            if (error || status != 0) {
                result.ending = Failed;
                result.cause = error ? error.message() : causeOf(status);
            } else {
                result.ending = Succeeded;
                result.output = InputFile::open(running->output.path());
            }
            break;
        }
    }
    return result;
}

ChildResult ChildProcess::finish(std::chrono::milliseconds limit) {
    ChildResult result = finish(limit, [] {
        throwIfCancelled();
        return false;
    });
    throwIfCancelled();  // Ctrl+C reaches the child too, and that is no crash.
    return result;
}

}  // namespace graphstep
