#include <QDir>
#include <QTemporaryDir>
#include <QTest>
#include <array>
#include <latch>
#include <set>
#include <thread>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/parallel.h"
#include "core/base/thread_pool.h"
#include "tests/support/literals.h"
#include "tests/support/test_registry.h"

using namespace graphstep;
using namespace graphstep::testing;

class TestSystem : public QObject {
    Q_OBJECT

private slots:
    void anAbandonedWriteKeepsTheOldFile() {
        const QTemporaryDir folder;
        const std::string path = folder.filePath("a").toStdString();
        writeFile(path, "old");
        AtomicFile(path).write(std::string(1 << 20, 'x'));
        QCOMPARE(InputFile::open(path)->bytes(), "old");
        QCOMPARE(QDir(folder.path()).entryList(QDir::Files), QStringList{"a"});
    }

    void aFileOverwrittenWhileOpenIsAnError() {
        const QTemporaryDir folder;
        writeFile(folder.filePath("a").toStdString(), "12345678");
        const auto file = InputFile::open(folder.filePath("a").toStdString());
        QVERIFY(QFile::resize(folder.filePath("a"), 2));
        std::array<std::byte, 4> bytes{};
        QVERIFY(errorOf([&] { file->read(4, bytes); }).contains("has changed since it was opened"));
    }

    void tilesCoverTheRangeOnceAndTheFirstErrorWins() {
        for (const int threads : {1, 3, 0}) {
            setThreadCount(threads);
            std::vector<int> visits(1000);
            parallelFor(1000, 7, [&](std::int64_t begin, std::int64_t end) {
                std::for_each(&visits[begin], visits.data() + end, [](int& count) { ++count; });
            });
            QCOMPARE(visits, std::vector<int>(1000, 1));
            QCOMPARE(errorOf([] {
                         parallelFor(100, 1, [](std::int64_t begin, std::int64_t) {
                             fail(ErrorKind::InvalidValue, "tile {}", begin);
                         });
                     }),
                     "tile 0");
        }
    }

    void tilesRunAtOnceEvenOnMoreThreadsThanCores() {
        const int threads = usableCores() + 1;
        setThreadCount(threads);
        std::latch everyone(threads);
        std::vector<std::thread::id> runners(threads);
        parallelFor(threads, 1, [&](std::int64_t tile, std::int64_t) {
            runners[tile] = std::this_thread::get_id();
            everyone.arrive_and_wait();
        });
        setThreadCount(0);
        QCOMPARE(std::set(runners.begin(), runners.end()).size(), runners.size());
    }

    void cancellationReachesTheTiles() {
        std::atomic<bool> flag = false;
        const CancellationScope scope(&flag);
        QCOMPARE(errorOf([&] { parallelFor(1000, 1, [&](std::int64_t, std::int64_t) { flag = true; }); }), "cancelled");
    }
};

GRAPHSTEP_TEST(TestSystem)
#include "test_system.moc"
