#include <QSemaphore>
#include <QTest>
#include <QThread>

#include "core/base/parallel.h"
#include "tests/support/test_registry.h"
#include "viewers/work_queue.h"

using namespace graphstep;

namespace {

WorkQueue::Work endless(QSemaphore& started) {
    return [&started]() -> WorkQueue::Reply {
        started.release();
        while (true) {
            throwIfCancelled();
            QThread::msleep(1);
        }
    };
}

}  // namespace

class TestWorkQueue : public QObject {
    Q_OBJECT

private slots:
    void worksElsewhereAndAnswersHereInOrder() {
        WorkQueue queue;
        QList<int> answers;
        for (const int job : {1, 2, 3}) {
            queue.post({}, [&answers, job] {
                return [&answers, job, elsewhere = !QThread::isMainThread()] {
                    answers << (elsewhere && QThread::isMainThread() ? job : -1);
                };
            });
        }
        QTRY_VERIFY(queue.isIdle());
        QCOMPARE(answers, (QList{1, 2, 3}));
    }

    void aNewerJobSilencesOneThatRunsAndOneThatHasFinished() {
        QSemaphore started;
        WorkQueue queue;
        QStringList heard;
        queue.post("a", [&] { return [&] { heard << "finished, but stale"; }; });
        queue.post("b", endless(started), [&](const Error&) { heard << "cancelled"; });
        started.acquire();
        queue.post("a", [&] { return [&] { heard << "a"; }; });
        queue.post("b", [&] { return [&] { heard << "b"; }; });
        QTRY_VERIFY(queue.isIdle());
        QCOMPARE(heard, (QStringList{"a", "b"}));
    }

    void reportsAFailure() {
        WorkQueue queue;
        std::string message;
        queue.post(
            {}, []() -> WorkQueue::Reply { throw std::bad_alloc(); },
            [&](const Error& error) { message = error.what(); });
        QTRY_COMPARE(message, "there is not enough memory");
    }

    void closesInTheMiddleOfAJob() {
        QSemaphore started;
        bool heard = false;
        {
            WorkQueue queue;
            queue.post({}, endless(started), [&](const Error&) { heard = true; });
            started.acquire();
        }
        QCoreApplication::processEvents();
        QVERIFY(!heard);
    }
};

GRAPHSTEP_TEST(TestWorkQueue)
#include "test_work_queue.moc"
