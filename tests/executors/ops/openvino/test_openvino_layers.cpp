#include <QTest>

#include "core/formats/openvino/openvino_dialect.h"
#include "core/tensor/convert.h"
#include "tests/support/literals.h"
#include "tests/support/test_registry.h"

using namespace graphstep;
using namespace graphstep::testing;

namespace {

/// The title starts with the operator and its opset. Attributes are "name=value", with spaces between them.
void row(const char* title, const QString& attributes, const QString& inputs, const QString& expected) {
    QTest::newRow(title) << attributes << inputs << expected;
}

void addColumns() {
    for (const char* name : {"attributes", "inputs", "expected"}) {
        QTest::addColumn<QString>(name);
    }
}

Values runRow(std::size_t outputs) {
    QFETCH(QString, attributes);
    QFETCH(QString, inputs);
    const QStringList op = QString(QTest::currentDataTag()).section(' ', 0, 0).split('-');
    NodeSpec node{
        .dialect = &openvinoformat::dialect, .op = op[0].toStdString(), .version = op[1].toInt(), .outputs = outputs};
    for (const QString& pair : attributes.split(' ', Qt::SkipEmptyParts)) {
        node.attributes.push_back({pair.section('=', 0, 0).toStdString(), pair.section('=', 1).toStdString()});
    }
    Values operands;
    for (const QString& input : inputs.split("; ")) {
        operands.emplace_back(tensor(input));
    }
    return runNode(node, operands);
}

}  // namespace

class TestOpenVinoLayers : public QObject {
    Q_OBJECT

private slots:
    void results_data() {
        addColumns();
        // Recorded from OpenVINO 2026.5 on the CPU.
        row("PriorBox-8 min, max, then ratios", "min_size=4 max_size=16 aspect_ratio=4 offset=0.5 step=0",
            "i64[2] {1, 1}; i64[2] {16, 16}",
            "f32[2,12] {0.375, 0.375, 0.625, 0.625, 0.25, 0.25, 0.75, 0.75, 0.25, 0.4375, 0.75, 0.5625, 0.1, 0.1, 0.1, "
            "0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1}");
        row("PriorBoxClustered-1 clips", "width=24 height=4 offset=0.5 clip=true", "i64[2] {1, 1}; i64[2] {16, 16}",
            "f32[2,4] {0, 0.375, 1, 0.625, 0.1, 0.1, 0.1, 0.1}");
        row("DetectionOutput-8 suppresses and ends with -1",
            "keep_top_k=2 nms_threshold=0.4 normalized=true variance_encoded_in_target=true",
            "f32[1,8] {0, 0, 0, 0, 0.25, 0, 0, 0}; f32[1,4] {0.5, 0.5, 0.25, 0.75}; f32[1,1,8] {0, 0, 1, 1, 0, 0, 1, "
            "1}",
            "f32[1,1,2,7] {0, 1, 0.75, 0.25, 0, 1, 1, -1, 0, 0, 0, 0, 0, 0}");
        row("NonMaxSuppression-9 soft", "sort_result_descending=true",
            "f32[1,3,4] {0, 0, 1, 1, 0, 0, 1, 0.9, 2, 2, 3, 3}; f32[1,1,3] {0.9, 0.8, 0.5}; i64[] {3}; f32[] {0.5}; "
            "f32[] {0.1}; f32[] {0.5}",
            "i64[3,3] {0, 0, 0, 0, 0, 2, 0, 0, 1}; f32[3,3] {0, 0, 0.9, 0, 0, 0.5, 0, 0, 0.355886}; i64[1] {3}");
        row("ROIAlign-9 largest sample",
            "pooled_h=1 pooled_w=1 spatial_scale=1 sampling_ratio=2 mode=max aligned_mode=asymmetric",
            "f32[1,1,2,2] {1, 2, 3, 4}; f32[1,4] {0, 0, 1, 1}; i32[1] {0}", "f32[1,1,1,1] {3.25}");
        row("ROIPooling-2 bilinear", "output_size=1,2 spatial_scale=1 method=bilinear",
            "f32[1,1,2,2] {1, 2, 3, 4}; f32[1,5] {0, 0.5, 0, 1.5, 1}", "f32[1,1,1,2] {2.5, 0}");
        row("DeformableConvolution-8 edge without padding",
            "group=1 deformable_group=1 strides=1,1 dilations=1,1 pads_begin=0,0 pads_end=0,0",
            "f32[1,1,1,2] {2, 4}; f32[1,2,1,2] {0, 0, -0.5, 0.5}; f32[1,1,1,1] {1}", "f32[1,1,1,2] {0, 4}");
        row("ConvolutionBackpropData-1 same_upper cuts the beginning",
            "strides=2 dilations=1 pads_begin=0 pads_end=0 auto_pad=same_upper",
            "f32[1,1,2] {1, 10}; f32[1,1,3] {1, 2, 3}; i64[1] {4}", "f32[1,1,4] {2, 13, 20, 30}");
        row("ConvolutionBackpropData-1 explicit pads stay", "strides=2 dilations=1 pads_begin=0 pads_end=0",
            "f32[1,1,2] {1, 10}; f32[1,1,3] {1, 2, 3}; i64[1] {3}", "f32[1,1,3] {1, 2, 13}");
        row("AvgPool-1 overhang counts with padding",
            "strides=2 kernel=2 pads_begin=1 pads_end=0 rounding_type=ceil exclude-pad=false", "f32[1,1,2] {2, 6}",
            "f32[1,1,2] {1, 3}");
        row("MaxPool-1 rounds up after same padding",
            "strides=3 kernel=2 pads_begin=0 pads_end=0 rounding_type=ceil auto_pad=same_upper", "f32[1,1,3] {1, 2, 3}",
            "f32[1,1,2] {2, -3.40282e+38}");
        row("AdaptiveMaxPool-8 indices", "index_element_type=i32", "f32[1,1,1,5] {1, 5, 2, 0, 3}; i32[2] {1, 2}",
            "f32[1,1,1,2] {5, 3}; i32[1,1,1,2] {1, 4}");
        row("LRN-1 even size", "alpha=4 beta=1 bias=1 size=4", "f32[1,4,1,1] {1, 2, 3, 4}; i64[1] {1}",
            "f32[1,4,1,1] {0.166667, 0.133333, 0.1, 0.153846}");
        row("RDFT-9 half a spectrum", "", "f32[4] {1, 2, 3, 5}; i64[1] {0}", "f32[3,2] {11, 0, -2, 3, -3, 0}");
        row("IRDFT-9 default length", "", "f32[3,2] {11, 0, -2, 3, -3, 0}; i64[1] {0}", "f32[4] {1, 2, 3, 5}");
        row("STFT-15 short window", "transpose_frames=false",
            "f32[6] {1, 2, 3, 4, 5, 6}; f32[1] {1}; i64[] {3}; i64[] {3}",
            "f32[2,2,2] {2, 0, -1, -1.73205, 5, 0, -2.5, -4.33013}");
        row("SpaceToBatch-2 pads", "", "f32[1,3] {1, 2, 3}; i64[2] {1, 2}; i64[2] {0, 1}; i64[2] {0, 0}",
            "f32[2,2] {0, 2, 1, 3}");
        row("BatchToSpace-2 crops", "", "f32[2,2] {0, 2, 1, 3}; i64[2] {1, 2}; i64[2] {0, 1}; i64[2] {0, 0}",
            "f32[1,3] {1, 2, 3}");
        row("SliceScatter-15 backwards", "", "f32[4] {1, 2, 3, 4}; f32[2] {8, 9}; i64[1] {-1}; i64[1] {0}; i64[1] {-2}",
            "f32[4] {1, 9, 3, 8}");
        row("StridedSlice-1 masks", "begin_mask=0,0,1 end_mask=0,0,1 new_axis_mask=1,0,0 shrink_axis_mask=0,1,0",
            "f32[2,2] {1, 2, 3, 4}; i64[3] {0, -1, 0}; i64[3] {0, 0, 0}; i64[3] {1, 1, -1}", "f32[1,2] {4, 3}");
        row("ExtractImagePatches-3 channel order", "sizes=1,2 strides=1,1 rates=1,1 auto_pad=valid",
            "f32[1,2,1,2] {1, 2, 3, 4}", "f32[1,4,1,1] {1, 3, 2, 4}");
        row("EmbeddingBagOffsets-15 mean and an empty bag", "reduction=mean",
            "f32[3,1] {1, 2, 4}; i32[3] {0, 2, 1}; i32[3] {0, 2, 2}", "f32[3,1] {2.5, 0, 2}");
        row("Bucketize-3 right bound", "with_right_bound=true output_type=i32", "f32[3] {1, 2, 5}; f32[2] {1, 4}",
            "i32[3] {0, 1, 2}");
        row("ScatterElementsUpdate-12 mean of updates alone", "reduction=mean use_init_val=false",
            "f32[2] {10, 20}; i32[2] {0, 0}; f32[2] {1, 2}; i64[] {0}", "f32[2] {1.5, 20}");
        row("Inverse-14 needs a pivot", "adjoint=false", "f32[2,2] {0, 2, 4, 1}", "f32[2,2] {-0.125, 0.25, 0.5, 0}");
        row("RandomUniform-8 Philox", "output_type=f32 global_seed=150 op_seed=10", "i64[1] {5}; f32[] {0}; f32[] {1}",
            "f32[5] {0.701124, 0.305396, 0.939311, 0.945603, 0.116948}");
        row("FakeConvert-13 saturates", "destination_type=f8e4m3", "f32[2] {1.1, 900}; f32[] {1}",
            "f32[2] {1.125, 448}");
        row("CTCGreedyDecoderSeqLen-6 merges", "merge_repeated=true", "f32[1,4,2] {1, 0, 1, 0, 0, 1, 1, 0}; i32[1] {4}",
            "i32[1,4] {0, 0, -1, -1}; i32[1] {2}");
        row("Divide-1 floors", "", "i32[2] {-7, 7}; i32[] {2}", "i32[2] {-4, 3}");
        // From the specification.
        row("ScatterElementsUpdate-12 an integer mean floors", "reduction=mean",
            "i32[1] {-1}; i32[1] {0}; i32[1] {-2}; i64[] {0}", "i32[1] {-2}");
        row("Multinomial-13 without replacement", "convert_type=i32 with_replacement=false log_probs=true",
            "f32[1,4] {0, 60, 20, 40}; i64[] {3}", "i32[1,3] {1, 3, 2}");
    }

    void results() {
        QFETCH(QString, expected);
        const QStringList wanted = expected.split("; ");
        const Values outputs = runRow(wanted.size());
        for (qsizetype k = 0; k < wanted.size(); ++k) {
            const Tensor& got = outputs.at(k).tensor();
            const Tensor want = tensor(wanted[k]);
            QCOMPARE(describe(got), describe(want));
            for (std::int64_t i = 0; i < want.size(); ++i) {
                const auto number = elementAs<double>(want, i);
                QVERIFY2(std::abs(elementAs<double>(got, i) - number) <= 1e-5 * (1 + std::abs(number)),
                         toText(got).c_str());
            }
        }
    }

    void eightBitFloatsDoNotSaturate() {
        const NodeSpec node{.dialect = &openvinoformat::dialect,
                            .op = "Convert",
                            .attributes = {{"destination_type", std::string("f8e5m2")}}};
        QCOMPARE(literal(runNode(node, {tensor("f32[1] {1e6}")}).at(0)), "f8e5m2[1] {inf}");
    }

    void refusals_data() {
        addColumns();
        row("RandomUniform-8 empty range", "output_type=i32", "i64[1] {2}; i32[] {3}; i32[] {3}",
            "must be below the maximum");
        row("SpaceToBatch-2 no block", "", "f32[1,2] {1, 2}; i64[2] {1, 0}; i64[2] {0, 0}; i64[2] {0, 0}",
            "a padded extent");
        row("ROIPooling-2 stray image", "output_size=1,1 spatial_scale=1 method=bilinear",
            "f32[1,1,1,1] {1}; f32[1,5] {3, 0, 0, 1, 1}", "batch index");
        row("GatherTree-1 stray parent", "", "i32[2,1,1] {1, 2}; i32[2,1,1] {0, 5}; i32[1] {2}; i32[] {9}", "a parent");
    }

    void refusals() {
        QFETCH(QString, expected);
        const QString error = errorOf([] { runRow(1); });
        QVERIFY2(error.contains(expected), qPrintable(error));
    }
};

GRAPHSTEP_TEST(TestOpenVinoLayers)
#include "test_openvino_layers.moc"
