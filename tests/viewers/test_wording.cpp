#include <QDirIterator>
#include <QFontMetrics>
#include <QRegularExpression>
#include <QTest>

#include "tests/support/test_registry.h"
#include "viewers/messages.h"
#include "viewers/names.h"
#include "viewers/theme.h"

using namespace graphstep;
using namespace graphstep::testing;

class TestWording : public QObject {
    Q_OBJECT

private slots:
    void aShortenedNameKeepsItsLayersNumber_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("layer");

        QTest::newRow("TorchScript") << "/model/bert/encoder/layer.11/attention/output/dense/MatMul" << "layer.11";
        QTest::newRow("a ResNet") << "/backbone/body/layer4/layer4.2/downsample/convolution/Conv" << "layer4.2";
        QTest::newRow("a weight") << "language_model.model.layers.27.self_attn.q_proj.weight_quantized" << "layers.27";
    }

    void aShortenedNameKeepsItsLayersNumber() {
        QFETCH(QString, name);
        QFETCH(QString, layer);
        const QFontMetrics metrics{QFont()};
        const int room = metrics.horizontalAdvance(name) / 2;
        const QString shortened = elidedName(name, metrics, room);
        QVERIFY2(shortened.contains(layer) && shortened.endsWith(name.right(4)), qPrintable(shortened));
        QVERIFY(metrics.horizontalAdvance(shortened) <= room + 1);
    }

    /// A new message that cites a flag needs a row in viewers/messages.cpp.
    void noMessageCitesAFlag() {
        // Only the command line runs these.
        const QStringList exempt{"batch_run.cpp"};
        const QString quote = "\"";  // In a raw string, it would stop moc.
        const QRegularExpression adjacent(quote + R"(\s*\n\s*)" + quote);
        const QRegularExpression message(quote + R"(((?:\\.|.)*?))" + quote);
        const QRegularExpression flag("[ (]--[a-z]");
        int cited = 0;
        for (const char* folder : {"core", "executors"}) {
            for (QDirIterator files(sourcePath(folder), {"*.cpp"}, QDir::Files, QDirIterator::Subdirectories);
                 files.hasNext();) {
                QFile file(files.next());
                QVERIFY(file.open(QIODevice::ReadOnly));
                const QString source = exempt.contains(files.fileName()) ? "" : file.readAll();
                for (const QRegularExpressionMatch& found : message.globalMatch(QString(source).remove(adjacent))) {
                    cited += int(found.captured(1).contains(flag));
                    const QString shown = forWindow(found.captured(1).toStdString());
                    QVERIFY2(!shown.contains(flag), qPrintable(files.fileName() + ": " + shown));
                }
            }
        }
        QVERIFY(cited > 0);
        QCOMPARE(forWindow("there is no node '--map'"), "there is no node '--map'");
    }

    void noOperatorWearsRed() {
        for (const ThemeColors* colors : {&Theme::light(), &Theme::dark()}) {
            for (int category = 0; category < opCategoryCount; ++category) {
                const QColor fill = colors->category(OpCategory(category));
                QVERIFY2(fill.hue() > 30 && fill.hue() < 330, qPrintable(fill.name()));
            }
        }
    }
};

GRAPHSTEP_TEST(TestWording)
#include "test_wording.moc"
