#include <algorithm>
#include <array>
#include <cstdio>

#include "app/cli/arguments.h"
#include "app/cli/console.h"
#include "core/base/error.h"
#include "core/base/files_in_use.h"
#include "core/base/parallel.h"
#include "core/platform/process.h"
#include "core/platform/streams.h"

int main(int argc, char** argv) {
    using namespace graphstep;
    try {
        usePackagedData();
        cli::Arguments arguments;
        if (const std::optional<cli::ExitCode> code = cli::parseArguments(argc, argv, arguments)) {
            return *code;
        }
        setThreadCount(arguments.feeds.threads);
        keepFreedMemory();
        surviveFileQuota();
        if (arguments.hasProgressLines) {
            cli::Progress::useLines();
        }
        if (std::ranges::any_of(std::array{arguments.saveOutputs, arguments.saveTensors, arguments.tracePath,
                                           arguments.html, arguments.saveInputs},
                                isStandardOutput)) {
            if (arguments.json) {
                fail(ErrorKind::InvalidInput, "--json prints to standard output, so no file can be written there too");
            }
            cli::printToStandardError();
        }
        const ReadingScope wholeCommand;
        const cli::ExitCode code = arguments.command(arguments);
        if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
            fail(ErrorKind::Io, "cannot write to standard output");
        }
        return code;
    } catch (const std::exception& exception) {
        const auto* error = dynamic_cast<const Error*>(&exception);
        const bool isMemory = dynamic_cast<const std::bad_alloc*>(&exception) != nullptr;
        cli::printError(isMemory ? "out of memory" : exception.what());
        return error != nullptr && error->kind() == ErrorKind::Cancelled ? cli::Interrupted : cli::CouldNot;
    }
}
