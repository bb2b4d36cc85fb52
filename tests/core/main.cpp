#include <QCoreApplication>
#include <clocale>

#include "tests/support/test_registry.h"

int main(int argc, char** argv) {
    const QCoreApplication application(argc, argv);
    std::setlocale(LC_NUMERIC, "C");
    return graphstep::testing::runRegisteredTests(argc, argv);
}
