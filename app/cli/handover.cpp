#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "app/cli/commands.h"
#include "core/base/error.h"
#include "core/base/files.h"

namespace graphstep::cli {
namespace {

/// This program links no Qt, so that it runs on a server; whatever draws is the window's program.
[[noreturn]] void becomeWindowProgram(std::vector<std::string> words) {
    words.insert(words.begin(), siblingProgram("graphstep-gui"));
    std::vector<char*> argv;
    for (std::string& word : words) {
        argv.push_back(word.data());
    }
    argv.push_back(nullptr);
    execv(argv[0], argv.data());
    fail(ErrorKind::Io, "cannot start {}: {}", words[0], std::generic_category().message(errno));
}

std::string asOperand(const std::string& path) {
    return path.starts_with('-') ? "./" + path : path;
}

}  // namespace

ExitCode render(const Arguments& arguments) {
    std::vector<std::string> words{"--render", asOperand(arguments.model), "-o", asOperand(arguments.output)};
    if (arguments.expandAll) {
        words.emplace_back("--expand-all");
    }
    if (!arguments.theme.empty()) {
        words.insert(words.end(), {"--theme", arguments.theme});
    }
    if (!arguments.feeds.weights.empty()) {
        words.insert(words.end(), {"--weights", asOperand(arguments.feeds.weights)});
    }
    setenv("QT_QPA_PLATFORM", "offscreen", 1);
    becomeWindowProgram(std::move(words));
}

ExitCode openWindow(const Arguments& arguments) {
    if (std::getenv("DISPLAY") == nullptr && std::getenv("WAYLAND_DISPLAY") == nullptr &&
        std::getenv("QT_QPA_PLATFORM") == nullptr) {
        fail(ErrorKind::InvalidInput,
             "there is no display for the window; 'graphstep --help' lists the commands that need none");
    }
    std::vector<std::string> files{asOperand(arguments.model), asOperand(arguments.other)};
    std::erase(files, "");
    becomeWindowProgram(std::move(files));
}

}  // namespace graphstep::cli
