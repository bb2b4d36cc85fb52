#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/base/files.h"

namespace graphstep {

struct ChildResult {
    enum class Ending : std::uint8_t { Succeeded, Failed, Stopped };

    Ending ending = Ending::Failed;
    std::string cause;                        ///< For a failure: "Segmentation fault", "exit code 3".
    std::shared_ptr<const InputFile> output;  ///< What it wrote, if it succeeded. Held in memory, not on disk.
    std::string lastWords;                    ///< The end of its standard error.
};

/// Runs `program` with `input` as its standard input, and stops it after `limit` or once `shouldStop` turns true.
/// The process is gone when this returns.
[[nodiscard]] ChildResult runChild(const std::string& program, std::string_view input, std::chrono::milliseconds limit,
                                   const std::function<bool()>& shouldStop);

}  // namespace graphstep
