#include <QApplication>
#include <QSettings>
#include <QTemporaryDir>
#include <clocale>

#include "tests/support/test_registry.h"
#include "tests/viewers/item_model_checks.h"

int main(int argc, char** argv) {
    // Tests must neither read nor change the user's settings, nor open windows on their screen.
    const QTemporaryDir home;
    qputenv("XDG_CONFIG_HOME", home.filePath("config").toUtf8());
    qputenv("XDG_DATA_HOME", home.filePath("data").toUtf8());
    qputenv("XDG_CACHE_HOME", home.filePath("cache").toUtf8());
    if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) {
        qputenv("QT_QPA_PLATFORM", "offscreen");
    }
    const QApplication application(argc, argv);
    std::setlocale(LC_NUMERIC, "C");
    QApplication::setOrganizationName("graphstep");
    QApplication::setApplicationName("graphstep");
    const graphstep::testing::ItemModelChecks checks;
    return graphstep::testing::runRegisteredTests(argc, argv);
}
