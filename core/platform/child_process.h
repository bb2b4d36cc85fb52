#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/platform/open_files.h"

namespace graphstep {

struct ChildResult {
    enum class Ending : std::uint8_t { Succeeded, NotStarted, Failed, Stopped };

    Ending ending = Ending::Failed;
    std::string cause;                        ///< "Segmentation fault", "exit code 3", or why it did not start.
    std::shared_ptr<const InputFile> output;  ///< What it wrote, if it succeeded. Held in memory, not on disk.
    std::string lastWords;                    ///< The end of its standard error.
};

/// A program that runs with `input` as its standard input. The process is gone when this object is.
class ChildProcess {
public:
    ChildProcess(const std::string& program, std::string_view input);
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess();

    /// Waits for its end, but no longer than `limit` or than until `shouldStop` turns true or throws. Call it once.
    [[nodiscard]] ChildResult finish(std::chrono::milliseconds limit, const std::function<bool()>& shouldStop);
    /// The same for work under a CancellationScope.
    [[nodiscard]] ChildResult finish(std::chrono::milliseconds limit);

private:
    struct Running;

    std::unique_ptr<Running> running_;
    std::string startFault_;
};

}  // namespace graphstep
