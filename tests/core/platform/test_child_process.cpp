#include <QFile>
#include <QTemporaryDir>
#include <QTest>
#include <atomic>
#include <chrono>
#include <string>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/parallel.h"
#include "core/platform/child_process.h"
#include "tests/support/literals.h"
#include "tests/support/test_registry.h"

using namespace graphstep;
using namespace graphstep::testing;
using namespace std::chrono_literals;

class TestChildProcess : public QObject {
    Q_OBJECT

    using Ending = ChildResult::Ending;

    [[nodiscard]] std::string script(const std::string& commands) const {
        const QString path = folder_.filePath("script");
        writeFile(path.toStdString(), "#!/bin/sh\n" + commands);
        QFile::setPermissions(path, QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
        return path.toStdString();
    }

    QTemporaryDir folder_;

private slots:
    void passesMoreThanAPipeHolds() {
        const std::string input(1 << 20, 'x');
        const ChildResult result = ChildProcess(script("cat"), input).finish(60s);
        QCOMPARE(result.ending, Ending::Succeeded);
        QVERIFY(result.output->bytes() == input);
    }

    void aFailureHasItsCauseAndLastWords() {
        const ChildResult result = ChildProcess(script("seq 100000 >&2; exit 3"), "").finish(60s);
        QCOMPARE(result.ending, Ending::Failed);
        QCOMPARE(result.cause, "exit code 3");
        QVERIFY(result.lastWords.ends_with("99999\n100000\n"));
        QCOMPARE(ChildProcess(script("kill -KILL $$"), "").finish(60s).cause, "Killed");
    }

    void aMissingProgramDoesNotStart() {
        const ChildResult result = ChildProcess(folder_.filePath("absent").toStdString(), "").finish(60s);
        QCOMPARE(result.ending, Ending::NotStarted);
        QVERIFY(result.cause.ends_with("absent: No such file or directory"));
    }

    void aHangIsStopped() {
        QCOMPARE(ChildProcess(script("exec sleep 3600"), "").finish(50ms).ending, Ending::Stopped);
    }

    void cancellationEndsTheWait() {
        const std::atomic<bool> flag = true;
        const CancellationScope scope(&flag);
        QCOMPARE(errorOf([&] { static_cast<void>(ChildProcess(script("exec sleep 3600"), "").finish(1h)); }),
                 "cancelled");
    }
};

GRAPHSTEP_TEST(TestChildProcess)
#include "test_child_process.moc"
