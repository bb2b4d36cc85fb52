#include "app/gui/diff/compare_dialog.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFileInfo>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QRegularExpression>
#include <array>

#include "app/gui/shell/file_choosers.h"
#include "app/gui/shell/settings.h"
#include "app/gui/shell/workspace.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

QLayout* withFolderButton(QLineEdit* field, const QString& title) {
    auto* folder = new QPushButton("Folder…");
    folder->setAutoDefault(false);
    folder->setToolTip(title);
    QObject::connect(folder, &QPushButton::clicked, field, [field, title] {
        const QString chosen = QFileDialog::getExistingDirectory(field, title, settings::value("folder").toString());
        field->setText(chosen.isEmpty() ? field->text() : chosen);
    });
    auto* row = new QHBoxLayout;
    row->addWidget(field, 1);
    row->addWidget(folder);
    return row;
}

/// Chooses what the open model is compared with, on which inputs, and what executes each side.
class CompareDialog : public QDialog {
public:
    CompareDialog(const QString& a, const CompareChoices& now, QWidget* parent);

    [[nodiscard]] CompareChoices chosen() const {
        return {counterpart(),
                map_->text().trimmed(),
                {EngineKind(engines_[SideA]->currentIndex()), EngineKind(engines_[SideB]->currentIndex())},
                samples_->text().trimmed(),
                probe_->isChecked(),
                outputs_->text().trimmed().split(QRegularExpression(R"(\s*,\s*)"), Qt::SkipEmptyParts)};
    }

private:
    [[nodiscard]] QString counterpart() const { return counterpart_->text().trimmed(); }

    QLineEdit* counterpart_;
    QLineEdit* map_;
    QLineEdit* samples_;
    QLineEdit* outputs_;
    QCheckBox* probe_;
    std::array<QComboBox*, 2> engines_{};
};

CompareDialog::CompareDialog(const QString& a, const CompareChoices& now, QWidget* parent)
    : QDialog(parent),
      counterpart_(pathField(now.path, "A model, a dump of tensors or a trace", counterpartFiles())),
      map_(pathField(now.map, "Seldom needed", "Maps (*.json);;All files (*)")),
      samples_(pathField(now.samples, "A folder of .npz files or pictures, or a stacked .npz",
                         "Stacked samples (*.npz);;All files (*)")),
      outputs_(new QLineEdit(now.outputs.join(", "))),
      probe_(new QCheckBox("Also &vary the inputs that are fed")) {
    setWindowTitle("Compare");
    counterpart_->setObjectName("counterpart");
    map_->setObjectName("map");
    samples_->setObjectName("samplesPath");
    outputs_->setObjectName("outputsThatMatter");
    outputs_->setPlaceholderText("All, or the names of those that matter, between commas");
    probe_->setChecked(now.probesGivenInputs);
    probe_->setToolTip("Tries other sizes, padding and magnitudes. Generated inputs are always varied.");
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    QPushButton* ok = buttons->button(QDialogButtonBox::Ok);
    ok->setText("Compare");
    ok->setEnabled(!now.path.isEmpty());
    connect(counterpart_, &QLineEdit::textChanged, this, [this, ok] { ok->setEnabled(!counterpart().isEmpty()); });
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);

    for (const Side side : bothSides) {
        QComboBox* choice = engines_[side] = new QComboBox;
        choice->setObjectName(side == SideA ? "engineA" : "engineB");
        choice->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
        std::ranges::for_each(allEngines, [&](EngineKind kind) { choice->addItem(qs(title(kind))); });
        choice->setCurrentIndex(int(now.engines[side]));
        // To test an engine, the one model stands on both sides.
        connect(choice, &QComboBox::currentIndexChanged, this,
                [this, a] { counterpart_->setText(counterpart().isEmpty() ? a : counterpart()); });
    }

    auto* form = new QFormLayout(this);
    form->setVerticalSpacing(10);
    form->addRow("A, the reference:", plainLabel(QFileInfo(a).fileName()));
    form->addRow("A runs on:", engines_[SideA]);
    form->addRow("B, to be checked:", withFolderButton(counterpart_, "Choose a Folder of .npy or .pb Files"));
    form->addRow("B runs on:", engines_[SideB]);
    form->addRow("Samples:", withFolderButton(samples_, "Choose a Folder of Samples"));
    form->addRow("", probe_);
    form->addRow("&Outputs:", outputs_);
    form->addRow("&Map:", map_);
    form->addRow("",
                 tintedLabel(R"(A map pairs tensors by hand. It is a JSON file such as {"name in A": "name in B"}. )"
                             "Both sides get the inputs chosen for A, and each sample adds its own."));
    form->addRow(buttons);
    resize(640, heightForWidth(640));
    (now.path.isEmpty() ? counterpart_ : samples_)->setFocus();
}

void askForBothSides(Workspace& workspace, QWidget* parent) {
    const QString a = chooseFile(parent, "Choose A, the Reference Model", modelFiles());
    if (a.isEmpty()) {
        return;
    }
    if (const QString b = chooseFile(parent, "Choose B, to Compare with It", counterpartFiles()); !b.isEmpty()) {
        workspace.open({a, b});
    }
}

void askForModelOfTable(Workspace& workspace, QWidget* parent) {
    const ModelPointer table = workspace.debugger().model();
    const QString path = chooseFile(parent, "Choose the Table's ONNX Model", modelFiles());
    if (!path.isEmpty() && table == workspace.debugger().model()) {
        workspace.compareWith({path});
    }
}

void askForCounterpart(Workspace& workspace, QWidget* parent) {
    auto* dialog = new CompareDialog(qs(workspace.debugger().model()->path), workspace.comparedWith(), parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    QObject::connect(&workspace.debugger(), &Debugger::modelChanged, dialog, &QDialog::reject);
    QObject::connect(dialog, &QDialog::accepted, &workspace,
                     [&workspace, dialog] { workspace.compareWith(dialog->chosen()); });
    dialog->open();
}

}  // namespace

void askToCompare(Workspace& workspace, QWidget* parent) {
    if (!workspace.debugger().model()) {
        askForBothSides(workspace, parent);
    } else if (workspace.holdsTable()) {
        askForModelOfTable(workspace, parent);
    } else {
        askForCounterpart(workspace, parent);
    }
}

}  // namespace graphstep
