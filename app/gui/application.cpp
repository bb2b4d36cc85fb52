#include "app/gui/application.h"

#include <QGuiApplication>
#include <QIcon>
#include <clocale>
#include <csignal>

namespace graphstep {

void prepareApplication() {
    // Qt adopts the user's locale, and under one with a decimal comma the parsers of models read 0.5 as 0.
    std::setlocale(LC_NUMERIC, "C");
    // With the signal ignored, a file that outgrows its quota is an error like a full disk.
    std::signal(SIGXFSZ, SIG_IGN);
    QGuiApplication::setOrganizationName("graphstep");
    QGuiApplication::setApplicationName("graphstep");
    QGuiApplication::setApplicationVersion(GRAPHSTEP_VERSION);
    QGuiApplication::setDesktopFileName("graphstep");
    QGuiApplication::setWindowIcon(QIcon(":/icons/graphstep.svg"));
}

}  // namespace graphstep
