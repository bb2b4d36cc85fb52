#include <QFile>
#include <QTemporaryDir>
#include <QTest>

#include "tests/support/literals.h"
#include "tests/support/test_registry.h"
#include "viewers/tensor/class_labels.h"

using namespace graphstep;
using namespace graphstep::testing;

class TestClassLabels : public QObject {
    Q_OBJECT

    LabelsPointer read(const QByteArray& content) {
        QFile file(folder_.filePath("labels"));
        if (!file.open(QIODevice::WriteOnly) || file.write(content) != content.size()) {
            qFatal("cannot write the labels");
        }
        file.close();
        return ClassLabels::read(file.fileName());
    }

    QTemporaryDir folder_;

private slots:
    void namesTwoClasses_data() {
        QTest::addColumn<QByteArray>("content");
        QTest::addColumn<QString>("expected");

        const auto row = [](const char* title, const QByteArray& content, const char* expected = "ant|bee") {
            QTest::newRow(title) << content << expected;
        };
        row("lines", "ant\nbee\n\n");
        row("from Windows",
            "\xEF\xBB\xBF"
            "ant\r\nbee\r\n");
        row("WordNet", "n02219486 ant\nn02206856 bee");
        row("a background class", "background\nant\nbee");
        row("numbered out of order", "1 bee\n0 ant");
        row("numbered from 1, with a title", "id,name\n1,ant\n2,bee");
        row("a Python dictionary", "{0: 'ant',\n 1: 'bee'}");
        row("names that start with numbers", "20 km/h\n30 km/h", "20 km/h|30 km/h");
        row("a list", R"(["ant", "bee"])");
        row("Keras", R"({"1": ["n02206856", "bee"], "0": ["n02219486", "ant"]})");
        row("a configuration", R"({"id2label": {"0": "ant", "1": "bee"}, "size": 3})");
        row("a vocabulary", R"({"bee": 1, "ant": 0})");
        row("of another model", "ant\nbee\ncat\ndog", "|");
    }

    void namesTwoClasses() {
        QFETCH(QByteArray, content);
        QFETCH(QString, expected);
        const LabelsPointer labels = read(content);
        QCOMPARE(labels->at(0, 2) + '|' + labels->at(1, 2), expected);
    }

    void refusesWhatHoldsNone() {
        QVERIFY(errorOf([&] { read(""); }).contains("holds no labels"));
        QVERIFY(errorOf([&] { read(R"({"size": "large"})"); }).contains("holds no labels"));
        QVERIFY(errorOf([&] { read(QByteArray("\1\0\0\0\2", 5)); }).contains("is not text"));
    }
};

GRAPHSTEP_TEST(TestClassLabels)
#include "test_class_labels.moc"
