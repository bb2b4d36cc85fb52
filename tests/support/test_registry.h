#pragma once

#include <QObject>
#include <QString>

namespace graphstep::testing {

bool registerTest(const char* file, QObject* (*create)());

/// Runs the test class of the file whose stem is the first argument, or all of them. The rest go to Qt Test.
int runRegisteredTests(int argc, char** argv);

/// A file of the source tree, such as "resources/examples/x.onnx".
[[nodiscard]] QString sourcePath(const QString& relative);

}  // namespace graphstep::testing

/// Put once in each test_*.cpp, after the class and before its moc include.
#define GRAPHSTEP_TEST(Class) \
    static const bool registered = graphstep::testing::registerTest(__FILE__, []() -> QObject* { return new (Class); });
