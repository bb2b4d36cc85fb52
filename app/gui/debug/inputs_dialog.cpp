#include "app/gui/debug/inputs_dialog.h"

#include <QDialogButtonBox>
#include <QFileInfo>
#include <QFormLayout>
#include <QGroupBox>
#include <QLabel>
#include <QLineEdit>
#include <QPointer>
#include <QPushButton>
#include <QScreen>
#include <QScrollArea>
#include <QSpinBox>
#include <climits>

#include "app/gui/debug/debugger.h"
#include "app/gui/debug/picture_options.h"
#include "app/gui/debug/typed_values.h"
#include "app/gui/shell/file_choosers.h"
#include "core/base/text.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

constexpr auto inputFiles =
    "Tensors and pictures (*.npy *.npz *.pb *.safetensors *.json *.bin *.raw *.png *.jpg *.jpeg);;All files (*)";
constexpr auto archives = "Named tensors (*.npz *.safetensors);;All files (*)";

std::string pathIn(const QLineEdit* field) {
    const QString written = field->text().trimmed();
    return written.isEmpty() ? std::string() : QFileInfo(written).absoluteFilePath().toStdString();
}

bool hasElidedWeights(const Model& model) {
    return std::ranges::any_of(allGraphs(model.graph), [](const Graph* graph) {
        return std::ranges::any_of(graph->values, [](const ValueInfo& info) {
            return info.weight && info.weight->availability() == Weight::Availability::Elided;
        });
    });
}

QLabel* shortLabel(const std::string& content, int width) {
    QLabel* label = plainLabel();
    label->setText(label->fontMetrics().elidedText(qs(content), Qt::ElideMiddle, width));
    label->setToolTip(plainToolTip(qs(content)));
    return label;
}

}  // namespace

InputsDialog::InputsDialog(Debugger& debugger, QWidget* parent)
    : QDialog(parent), debugger_(debugger), model_(debugger.model()) {
    setWindowTitle("Inputs");
    const InputChoices& now = debugger.remembered().inputs;
    archive_ = pathField(qs(now.archive), "A .npz or .safetensors file, or a folder of input_N.pb files", archives);
    archive_->setObjectName("archive");
    weights_ = pathField(qs(now.weightsArchive), "This model's file holds no weights; without any, they are generated",
                         archives);
    auto* sources = new QFormLayout;
    sources->addRow("&All inputs from:", archive_);
    sources->addRow("&Weights from:", weights_);
    sources->setRowVisible(weights_, hasElidedWeights(*model_) || !now.weightsArchive.empty());

    auto* content = new QWidget;
    auto* column = new QVBoxLayout(content);
    column->setContentsMargins(0, 0, 0, 0);
    column->addWidget(makeInputRows(now));
    pictureOptions_ = new PictureOptions(now.image);
    column->addWidget(pictureOptions_);
    pictureOptions_->setHidden(std::ranges::none_of(rows_, [](const InputRow& row) {
        return !row.info->type().dims || row.info->type().dims->size() == 3 || row.info->type().dims->size() == 4;
    }));
    column->addWidget(makeGeneration(now));
    column->addStretch();
    auto* scroller = new QScrollArea;
    scroller->setFocusPolicy(Qt::NoFocus);
    scroller->setWidget(content);
    scroller->setWidgetResizable(true);
    scroller->setFrameShape(QFrame::NoFrame);

    error_ = tintedLabel({}, &ThemeColors::error);
    error_->setObjectName("inputsError");
    error_->hide();
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    ok_ = buttons->button(QDialogButtonBox::Ok);
    ok_->setText("Use These Inputs");
    connect(buttons, &QDialogButtonBox::accepted, this, &InputsDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, [this] {
        if (!ok_->isEnabled()) {
            debugger_.interrupt();
        }
        reject();
    });
    connect(&debugger, &Debugger::modelChanged, this, &QDialog::reject);
    connect(pictureOptions_, &PictureOptions::changed, this, &InputsDialog::refresh);
    for (const QLineEdit* field : {archive_, weights_}) {
        connect(field, &QLineEdit::textChanged, this, &InputsDialog::refresh);
    }

    auto* layout = new QVBoxLayout(this);
    layout->setSpacing(10);
    layout->addWidget(tintedLabel(
        "Choose a file for an input, or type its values, such as 101 7592 102. Three dots at the end repeat the last "
        "value until the input is full. Any other input gets generated values. Changing the inputs restarts the run."));
    layout->addLayout(sources);
    layout->addWidget(scroller, 1);
    layout->addWidget(error_);
    layout->addWidget(buttons);
    refresh();
    resize(QSize(std::max(800, content->sizeHint().width() + 50), std::min(660, content->sizeHint().height() + 190))
               .boundedTo(screen()->availableSize() * 0.92));
}

QWidget* InputsDialog::makeInputRows(const InputChoices& now) {
    auto* box = new QGroupBox("Each input");
    auto* grid = new QGridLayout(box);
    grid->setHorizontalSpacing(12);
    grid->setColumnStretch(2, 1);
    int column = 0;
    for (const char* title : {"Name", "Type", "File or values", "Shape"}) {
        QLabel* header = tintedLabel(title);
        header->setWordWrap(false);
        grid->addWidget(header, 0, column++);
    }
    for (const ValueId id : model_->graph.requiredInputs()) {
        const ValueInfo& info = model_->graph.value(id);
        const auto file = now.files.find(info.name());
        const InputRow row{&info, pathField({}, {}, inputFiles), new QLineEdit};
        row.file->setObjectName("file:" + qs(info.name()));
        row.file->setMinimumWidth(200);
        row.shape->setObjectName("shape:" + qs(info.name()));
        row.shape->setFixedWidth(140);
        if (const auto shape = now.shapes.find(info.name()); shape != now.shapes.end()) {
            row.shape->setText(qs(describe(shape->second)));
        }
        row.file->setMaxLength(INT_MAX);
        row.file->setText(file == now.files.end() ? "" : qs(file->second));
        for (const QLineEdit* field : {row.file, row.shape}) {
            connect(field, &QLineEdit::textChanged, this, &InputsDialog::refresh);
        }
        rows_.push_back(row);
        const int line = int(rows_.size());
        grid->addWidget(shortLabel(info.name(), 200), line, 0);
        grid->addWidget(shortLabel(describe(info.type()), 260), line, 1);
        grid->addWidget(row.file, line, 2);
        grid->addWidget(row.shape, line, 3);
    }
    box->setHidden(rows_.empty());
    return box;
}

QWidget* InputsDialog::makeGeneration(const InputChoices& now) {
    auto* box = new QGroupBox("Generated values");
    auto* form = new QFormLayout(box);
    form->setFieldGrowthPolicy(QFormLayout::FieldsStayAtSizeHint);
    for (const std::string& symbol : symbolicDimensions(*model_)) {
        auto* extent = new QSpinBox;
        extent->setObjectName("dim:" + qs(symbol));
        extent->setRange(-1, INT_MAX);
        extent->setSpecialValueText("automatic");
        extent->setValue(now.dims.contains(symbol) ? int(now.dims.at(symbol)) : -1);
        connect(extent, &QSpinBox::valueChanged, this, &InputsDialog::refresh);
        dims_[symbol] = extent;
        form->addRow(shortLabel("Dimension " + symbol + ':', 360), extent);
    }
    seed_ = new QSpinBox;
    seed_->setObjectName("seed");
    seed_->setRange(0, INT_MAX);
    seed_->setValue(int(now.seed));
    form->addRow("Random &seed:", seed_);
    return box;
}

void InputsDialog::refresh() {
    error_->hide();
    Feeds feeds;
    try {
        feeds = typedChoices().load(*model_);
    } catch (const Error&) {
        feeds = {};  // They are half typed, or accepting the dialog gives the reason.
    }
    InputChoices pictures{.dims = feeds.dims};
    bool hasFiles = !archive_->text().isEmpty();
    for (const InputRow& row : rows_) {
        pictures.files[row.info->name()] = pathIn(row.file);
        hasFiles = hasFiles || (!row.file->text().isEmpty() && !feeds.values.contains(row.info->name()));
    }
    pictureOptions_->preview(model_, pictures);
    for (const InputRow& row : rows_) {
        row.file->setPlaceholderText(archive_->text().isEmpty() ? "generated" : "from the file above, or generated");
        row.shape->setEnabled(row.file->text().isEmpty() && !row.info->type().fixedShape());
        try {
            // A file may settle the open dimensions, and is not read until the dialog is accepted.
            const auto typed = feeds.values.find(row.info->name());
            row.shape->setPlaceholderText(
                typed != feeds.values.end() && typed->second.isTensor() ? qs(describe(typed->second.tensor().shape()))
                : hasFiles && !row.info->type().fixedShape()            ? "automatic"
                                                             : qs(describe(generatedShape(*model_, *row.info, feeds))));
        } catch (const Error&) {
            row.shape->setPlaceholderText("?");  // Accepting the dialog gives the reason.
        }
    }
}

InputChoices InputsDialog::typedChoices() const {
    InputChoices result;
    for (const auto& [symbol, extent] : dims_) {
        if (extent->value() >= 0) {
            result.dims[symbol] = extent->value();
        }
    }
    std::map<const ValueInfo*, QString> fields;
    for (const InputRow& row : rows_) {
        fields[row.info] = row.file->text();
    }
    return withTypedValues(result, *model_, fields);
}

InputChoices InputsDialog::choices() const {
    InputChoices result = typedChoices();
    result.archive = pathIn(archive_);
    result.weightsArchive = pathIn(weights_);
    result.seed = std::uint64_t(seed_->value());
    result.image = pictureOptions_->options();
    for (const InputRow& row : rows_) {
        if (const std::string path = pathIn(row.file); !path.empty()) {
            result.files.try_emplace(row.info->name(), path);
        } else if (!row.shape->text().trimmed().isEmpty()) {
            result.shapes[row.info->name()] = parseShape(row.shape->text().toStdString(), row.info->name());
        }
    }
    return result;
}

void InputsDialog::accept() {
    const QPointer<InputsDialog> dialog(this);
    const auto accepted = [dialog] {
        if (dialog) {
            dialog->done(Accepted);
        }
    };
    const auto refused = [dialog](const Error& error) {
        if (dialog) {
            dialog->refuse(sentence(error.what()));
        }
    };
    try {
        debugger_.setInputs(choices(), accepted, refused);
        ok_->setEnabled(false);
    } catch (const Error& error) {
        refused(error);
    }
}

void InputsDialog::refuse(const QString& message) {
    error_->setText(message);
    error_->show();
    ok_->setEnabled(true);
}

void askForInputs(Debugger& debugger, QWidget* asker) {
    auto* dialog = new InputsDialog(debugger, asker->window());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->open();
}

}  // namespace graphstep
