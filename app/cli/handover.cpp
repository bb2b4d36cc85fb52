#include <cstdlib>

#include "app/cli/commands.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/platform/process.h"

namespace graphstep::cli {
namespace {

/// This program links no Qt, so that it runs on a server; whatever draws is the window's program.
[[noreturn]] void becomeWindowProgram(std::vector<std::string> words) {
    becomeProgram(siblingProgram("graphstep-gui"), std::move(words));
}

std::string asOperand(const std::string& path) {
    return path.starts_with('-') && path != "-" ? "./" + path : path;
}

void addPath(std::vector<std::string>& words, const std::string& flag, const std::string& path) {
    if (!path.empty()) {
        words.insert(words.end(), {flag, asOperand(path)});
    }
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
    addPath(words, "--weights", arguments.feeds.weights);
    if (!arguments.feeds.signature.empty()) {
        words.push_back("--signature=" + arguments.feeds.signature);
    }
    setEnvironmentVariable("QT_QPA_PLATFORM", "offscreen");
    becomeWindowProgram(std::move(words));
}

ExitCode openWindow(const Arguments& arguments) {
    if (std::getenv("DISPLAY") == nullptr && std::getenv("WAYLAND_DISPLAY") == nullptr &&
        std::getenv("QT_QPA_PLATFORM") == nullptr) {
        fail(ErrorKind::InvalidInput,
             "there is no display for the window; 'graphstep --help' lists the commands that need none");
    }
    std::vector<std::string> words{asOperand(arguments.model), asOperand(arguments.other)};
    std::erase(words, "");
    addPath(words, "--inputs", arguments.feeds.inputs);
    addPath(words, "--samples", arguments.samples);
    addPath(words, "--map", arguments.map);
    becomeWindowProgram(std::move(words));
}

}  // namespace graphstep::cli
