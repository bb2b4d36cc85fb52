#pragma once

#include <QGroupBox>

#include "executors/inputs/input_choices.h"
#include "viewers/work_queue.h"

class QComboBox;
class QLabel;
class QLineEdit;

namespace graphstep {

/// How a PNG or JPEG file becomes an input, beside a preview of what the model gets.
class PictureOptions : public QGroupBox {
    Q_OBJECT

public:
    explicit PictureOptions(const ImageOptions& now);

    /// Fails on a mean or a deviation that cannot be read.
    [[nodiscard]] ImageOptions options() const;
    /// Of the first picture among the files of `choices`.
    void preview(const ModelPointer& model, const InputChoices& choices);

signals:
    void changed();

private:
    [[nodiscard]] bool isOwnNormalization() const;
    void showPreview(const QImage& picture, const QString& caption);

    ImageOptions initial_;
    QComboBox* layout_;
    QComboBox* resize_;
    QComboBox* normalization_;
    QComboBox* channelOrder_;
    QLineEdit* mean_;
    QLineEdit* deviation_;
    QLabel* picture_;
    QLabel* caption_;
    WorkQueue queue_;
};

/// "stretched, RGB, 0 to 1".
[[nodiscard]] QString describe(const ImageOptions& options, DType input);

}  // namespace graphstep
