#include "app/gui/application.h"

#include <QGuiApplication>
#include <QIcon>
#include <clocale>

#include "core/platform/process.h"

namespace graphstep {

void prepareApplication() {
    // Qt adopts the user's locale, and under one with a decimal comma the parsers of models read 0.5 as 0.
    std::setlocale(LC_NUMERIC, "C");
    surviveFileQuota();
    QGuiApplication::setOrganizationName("graphstep");
    QGuiApplication::setApplicationName("graphstep");
    QGuiApplication::setApplicationVersion(GRAPHSTEP_VERSION);
    QGuiApplication::setDesktopFileName("graphstep");
    QGuiApplication::setWindowIcon(QIcon(":/icons/graphstep.svg"));
}

}  // namespace graphstep
