#include "tests/support/test_registry.h"

#include <QFileInfo>
#include <QTest>
#include <map>
#include <memory>

namespace graphstep::testing {
namespace {

std::map<QString, QObject* (*)()>& registry() {
    static std::map<QString, QObject* (*)()> tests;
    return tests;
}

}  // namespace

bool registerTest(const char* file, QObject* (*create)()) {
    if (!registry().emplace(QFileInfo(file).baseName(), create).second) {
        qFatal("two test files are called %s", file);
    }
    return true;
}

int runRegisteredTests(int argc, char** argv) {
    QStringList arguments(argv, argv + argc);
    const QString wanted = argc > 1 ? arguments.takeAt(1) : QString();
    if (!wanted.isEmpty() && !registry().contains(wanted)) {
        qFatal("no test file is called %s", qPrintable(wanted));
    }
    int failures = 0;
    for (const auto& [name, create] : registry()) {
        if (wanted.isEmpty() || name == wanted) {
            const std::unique_ptr<QObject> test(create());
            failures += QTest::qExec(test.get(), arguments);
        }
    }
    return failures == 0 ? 0 : 1;
}

QString sourcePath(const QString& relative) {
    return qEnvironmentVariable("GRAPHSTEP_SOURCE_DIR", ".") + '/' + relative;
}

}  // namespace graphstep::testing
