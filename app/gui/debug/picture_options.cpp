#include "app/gui/debug/picture_options.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QFileInfo>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QRegularExpression>
#include <cmath>

#include "app/gui/debug/dropped_inputs.h"
#include "core/base/text.h"
#include "core/tensor/summary.h"
#include "viewers/tensor/input_picture.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

constexpr int previewSide = 150;

// In the order of their enumerations.
const QStringList layouts{"Automatic", "NCHW", "NHWC"};
const QStringList resizes{"Stretch", "Crop the centre", "Do not resize"};
const QStringList normalizations{
    "0 to 1", "0 to 255", "-1 to 1", "ImageNet mean and std", "(pixel / 255 − mean) / std", "(pixel − mean) / std"};

QString listOf(const std::array<float, 3>& numbers) {
    return qs(numbers[0] == numbers[1] && numbers[1] == numbers[2]
                  ? text("{}", numbers[0])
                  : text("{}, {}, {}", numbers[0], numbers[1], numbers[2]));
}

std::array<float, 3> numbersIn(const QLineEdit& field, std::string_view noun, bool mayBeZero) {
    const QStringList words = field.text().split(QRegularExpression(R"([\s,;()\[\]]+)"), Qt::SkipEmptyParts);
    std::array<float, 3> numbers{};
    for (qsizetype channel = 0; channel < std::ssize(numbers); ++channel) {
        const auto number = float(words.size() == 1 || words.size() == 3
                                      ? parseReal(words[channel % words.size()].toStdString()).value_or(NAN)
                                      : NAN);
        if (!std::isfinite(number) || (number == 0 && !mayBeZero)) {
            fail(ErrorKind::InvalidInput, "the {} is '{}'; give one number{}, or one for each of three channels", noun,
                 field.text().toStdString(), mayBeZero ? "" : " other than 0");
        }
        numbers[channel] = number;
    }
    return numbers;
}

}  // namespace

QString describe(const ImageOptions& options, DType input) {
    return QStringList{"stretched", "cropped", "not resized"}[int(options.resize)] + (options.bgr ? ", BGR" : ", RGB") +
           (isInteger(input) ? "" : ", " + normalizations[int(options.normalization)]);
}

PictureOptions::PictureOptions(const ImageOptions& now)
    : QGroupBox("PNG and JPEG files"),
      initial_(now),
      mean_(new QLineEdit(listOf(now.mean))),
      deviation_(new QLineEdit(listOf(now.deviation))),
      picture_(new QLabel),
      caption_(tintedLabel()) {
    auto* form = new QFormLayout;
    const auto add = [&](const char* title, const QStringList& choices, int chosen) {
        auto* box = new QComboBox;
        box->setObjectName(title);
        box->addItems(choices);
        box->setCurrentIndex(chosen);
        connect(box, &QComboBox::currentIndexChanged, this, &PictureOptions::changed);
        form->addRow(title + QString(":"), box);
        return box;
    };
    layout_ = add("Layout", layouts, int(now.layout));
    resize_ = add("Resize", resizes, int(now.resize));
    channelOrder_ = add("Channels", {"RGB", "BGR"}, int(now.bgr));
    normalization_ = add("Values", normalizations, int(now.normalization));
    auto* own = new QHBoxLayout;
    own->addWidget(mean_);
    own->addWidget(deviation_);
    form->addRow("Mean, std:", own);
    mean_->setObjectName("mean");
    deviation_->setObjectName("deviation");
    const auto enableOwn = [this] {
        mean_->setEnabled(isOwnNormalization());
        deviation_->setEnabled(isOwnNormalization());
    };
    connect(normalization_, &QComboBox::currentIndexChanged, this, enableOwn);
    enableOwn();
    for (QLineEdit* field : {mean_, deviation_}) {
        field->setToolTip(
            "One number, or three in the order of the input's channels. The last two choices of Values use them.");
        connect(field, &QLineEdit::textChanged, this, &PictureOptions::changed);
    }
    picture_->setObjectName("picturePreview");
    picture_->setFixedSize(previewSide, previewSide);
    picture_->setAlignment(Qt::AlignCenter);
    picture_->setFrameShape(QFrame::StyledPanel);
    caption_->setObjectName("previewCaption");
    caption_->setFixedWidth(170);
    auto* row = new QHBoxLayout(this);
    row->setSpacing(12);
    row->addLayout(form, 1);
    row->addWidget(picture_);
    row->addWidget(caption_);
}

bool PictureOptions::isOwnNormalization() const {
    return normalization_->currentIndex() >= int(ImageOptions::Normalization::OwnOfUnit);
}

ImageOptions PictureOptions::options() const {
    return {.layout = ImageOptions::Layout(layout_->currentIndex()),
            .resize = ImageOptions::Resize(resize_->currentIndex()),
            .normalization = ImageOptions::Normalization(normalization_->currentIndex()),
            .bgr = channelOrder_->currentIndex() == 1,
            .mean = isOwnNormalization() ? numbersIn(*mean_, "mean", true) : initial_.mean,
            .deviation = isOwnNormalization() ? numbersIn(*deviation_, "std", false) : initial_.deviation};
}

void PictureOptions::showPreview(const QImage& picture, const QString& caption) {
    QPixmap pixmap = QPixmap::fromImage(
        picture.isNull() ? picture
                         : picture.scaled(picture_->contentsRect().size() * devicePixelRatio(), Qt::KeepAspectRatio));
    pixmap.setDevicePixelRatio(devicePixelRatio());
    picture_->setPixmap(pixmap);
    caption_->setText(caption.left(300));
}

void PictureOptions::preview(const ModelPointer& model, const InputChoices& choices) {
    const auto fail = [this](const Error& error) { showPreview({}, sentence(error.what())); };
    InputChoices withOptions = choices;
    try {
        withOptions.image = options();
    } catch (const Error& error) {
        queue_.discardAll();
        fail(error);
        return;
    }
    const auto draw = [this, model, withOptions, side = int(previewSide * devicePixelRatio())]() -> WorkQueue::Reply {
        for (const auto& [input, path] : withOptions.files) {
            // A pipe must be left for the run to read.
            if (!QFileInfo(qs(path)).isFile() || !isImageFile(path)) {
                continue;
            }
            const Tensor fed =
                readAsInput(*model, model->graph.value(model->graph.findValue(input)), path, withOptions).tensor();
            const Statistics stats = statistics(fed).value_or(Statistics());
            const QString caption = "The model gets\n" + qs(describe(fed)) + "\nfrom " + shortNumber(stats.min) +
                                    " to " + shortNumber(stats.max) +
                                    (isInteger(fed.dtype()) ? "\nIntegers get the pixels as they are." : "") +
                                    (withOptions.image.bgr ? "\nIts first channel, blue, is drawn red." : "");
            return [this, caption, picture = pictureOf(fed, side)] { showPreview(picture, caption); };
        }
        return [this] { showPreview({}, "Choose a picture above to see it as the model gets it."); };
    };
    queue_.post("preview", draw, fail);
}

}  // namespace graphstep
