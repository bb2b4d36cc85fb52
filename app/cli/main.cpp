#include <cstdio>

#include "app/cli/arguments.h"
#include "app/cli/console.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/platform/process.h"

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
