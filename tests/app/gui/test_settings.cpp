#include <QFile>
#include <QTest>
#include <clocale>

#include "app/gui/application.h"
#include "app/gui/shell/settings.h"
#include "tests/support/test_registry.h"

using namespace graphstep;

namespace {

ModelSettings sample() {
    const Condition overflow{Condition::Figure::AbsMax, Condition::Relation::Greater, 65504};
    return {.inputs = {.archive = "/data/inputs.npz",
                       .weightsArchive = "/data/weights.npz",
                       .files = {{"image", "/data/cat.npy"}},
                       .shapes = {{"mask", {1, 128}}},
                       .dims = {{"batch", 4}},
                       .seed = 7,
                       .image = {.layout = ImageOptions::Layout::Nhwc,
                                 .resize = ImageOptions::Resize::Crop,
                                 .normalization = ImageOptions::Normalization::ImageNet,
                                 .bgr = true}},
            .weightsPath = "/models/other.bin",
            .breakpoints = {{.node = "Add_3", .iteration = 2},
                            {.op = "Conv", .condition = overflow, .enabled = false},
                            {.trigger = Breakpoint::Trigger::NaN}},
            .watches = {"logits"}};
}

}  // namespace

class TestSettings : public QObject {
    Q_OBJECT

private slots:
    void readsVersion1() {
        QFile file(testing::sourcePath("tests/app/gui/fixtures/model_settings_1.json"));
        QVERIFY(file.open(QIODevice::ReadOnly));
        QVERIFY(ModelSettings::fromJson(file.readAll()) == sample());
    }

    void keepsModelsApart() {
        ModelSettings awkward = sample();
        awkward.breakpoints = {{.node = "nan"}, {.node = "a \"b\" if c"}};
        settings::storeForModel("/a/net.onnx", sample());
        settings::storeForModel("/b/net.onnx", awkward);
        QVERIFY(settings::forModel("/a/net.onnx") == sample());
        QVERIFY(settings::forModel("/b/net.onnx") == awkward);
        QVERIFY(settings::forModel("/c/net.onnx") == ModelSettings());
    }

    void ignoresWhatItCannotRead() {
        QVERIFY(!ModelSettings::fromJson("[1, 2"));
        QVERIFY(!ModelSettings::fromJson(R"({"schema": "graphstep-window-model/2"})"));
        const auto damaged = ModelSettings::fromJson(
            R"({"schema": "graphstep-window-model/1", "inputs": 3, "breakpoints": [{"where": "a if ?"}, {"where": "b"}]})");
        QVERIFY(damaged == ModelSettings{.breakpoints = {{.node = "b"}}});
    }

    void numbersAreReadInTheCLocale() {
        // Any locale but "C" shows the reset; few machines have a German one.
        QVERIFY(std::setlocale(LC_NUMERIC, "de_DE.UTF-8") != nullptr ||
                std::setlocale(LC_NUMERIC, "C.UTF-8") != nullptr);
        prepareApplication();
        QCOMPARE(std::setlocale(LC_NUMERIC, nullptr), "C");
    }
};

GRAPHSTEP_TEST(TestSettings)
#include "test_settings.moc"
