#include <editline/readline.h>

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <cstring>
#include <iostream>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/debug_console.h"
#include "app/cli/loading.h"
#include "core/platform/terminal.h"
#include "executors/opening.h"
#include "executors/ops/op_table.h"

namespace graphstep::cli {
namespace {

// libedit's callbacks take no context.
const DebugConsole* completing = nullptr;
std::vector<std::string> matches;

char** complete(const char* word, int start, int /*end*/) {
    matches = completing->candidates({rl_line_buffer, std::size_t(start)});
    rl_attempted_completion_over = matches.empty() ? 0 : 1;  // Otherwise file names are offered.
    std::erase_if(matches, [&](const std::string& candidate) { return !candidate.starts_with(word); });
    std::ranges::sort(matches);
    matches.erase(std::unique(matches.begin(), matches.end()), matches.end());
    return rl_completion_matches(word, [](const char*, int index) {
        return index < std::ssize(matches) ? strdup(matches[index].c_str()) : nullptr;
    });
}

void converse(DebugConsole& console) {
    std::setlocale(LC_CTYPE, "");
    completing = &console;
    rl_attempted_completion_function = complete;
    rl_basic_word_break_characters = " ";
    print("'help' lists the commands. Tab completes names, and an empty line repeats the last command.");
    console.showPosition();
    std::string command;
    while (const std::unique_ptr<char, void (*)(void*)> line{readline("(graphstep) "), std::free}) {
        if (*line != '\0') {
            command = line.get();
            add_history(line.get());
        }
        if (!console.execute(command)) {
            break;
        }
    }
    completing = nullptr;
}

}  // namespace

ExitCode debug(const Arguments& arguments) {
    const ModelPointer model =
        modelToRun(openModel(arguments.model, arguments.feeds.weights, arguments.feeds.signature), arguments);
    Session session(model, loadFeeds(*model, arguments.feeds), {.memoryBudget = arguments.feeds.memory});
    for (const Diagnostic& diagnostic : allDiagnostics(*model)) {
        printNote(describe(diagnostic));
    }
    reportInputs(*model, session.inputs());
    DebugConsole console(session);
    if (isTerminal(stdin)) {
        converse(console);
        return Done;
    }
    for (std::string line; std::getline(std::cin, line) && console.execute(line);) {
        std::fflush(stdout);  // A program at the other end of the pipe may be waiting for the answer.
    }
    return Done;
}

}  // namespace graphstep::cli
