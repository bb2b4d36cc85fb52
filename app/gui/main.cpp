#include <QApplication>
#include <QCommandLineParser>
#include <cstdio>
#include <string_view>

#include "app/gui/application.h"
#include "app/gui/render.h"
#include "app/gui/shell/main_window.h"
#include "core/platform/process.h"

int main(int argc, char** argv) {
    graphstep::usePackagedData();
    graphstep::keepFreedMemory();
    const std::string_view first = argc > 1 ? argv[1] : "";
    if (first == "--render" || first == "--help" || first == "-h" || first == "--version" || first == "-v") {
        qputenv("QT_QPA_PLATFORM", "offscreen");
    } else if (qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") &&
               qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) {
        std::fputs(
            "graphstep: there is no display for the window. 'graphstep --help' lists the commands that need none.\n",
            stderr);
        return 2;
    }
    const QApplication application(argc, argv);
    graphstep::prepareApplication();
    if (first == "--render") {
        return graphstep::runRender(QApplication::arguments().mid(2));
    }

    QCommandLineParser parser;
    parser.setApplicationDescription("The window of graphstep, a debugger for neural-network graphs.");
    parser.addHelpOption();
    parser.addVersionOption();
    parser.addPositionalArgument("file", "The model or trace to open.", "[file]");
    parser.addPositionalArgument("other", "A model, dump or trace to compare it with.", "[other]");
    parser.addOptions({{"inputs", "An archive or a folder with the inputs.", "path"},
                       {"map", "A JSON file that pairs the tensors of the two.", "file"},
                       {"samples", "A set of samples to compare them on.", "path"}});
    parser.process(application);
    const QStringList files = parser.positionalArguments();
    if (files.size() > 2 || (files.isEmpty() && !parser.optionNames().isEmpty())) {
        std::fputs("graphstep: give one file to open, or two to compare. --help lists the options.\n", stderr);
        return 2;
    }

    // Like those that it opens, so that closing it frees its model while they stay.
    auto* window = new graphstep::MainWindow;
    window->setAttribute(Qt::WA_DeleteOnClose);
    window->show();
    window->workspace().open(files, {parser.value("inputs"), parser.value("map"), parser.value("samples")});
    return QApplication::exec();
}
