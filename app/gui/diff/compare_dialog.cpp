#include "app/gui/diff/compare_dialog.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

#include "app/gui/shell/file_choosers.h"
#include "app/gui/shell/settings.h"
#include "viewers/widgets.h"

namespace graphstep {

CompareDialog::CompareDialog(const CompareRequest& now, QWidget* parent)
    : QDialog(parent),
      counterpart_(pathField(now.b, "A model, a dump of tensors or a trace", counterpartFiles)),
      map_(pathField(now.map, "Seldom needed", "Maps (*.json);;All files (*)")) {
    setWindowTitle("Compare");
    counterpart_->setObjectName("counterpart");
    map_->setObjectName("map");
    auto* folder = new QPushButton("&Folder…");
    folder->setAutoDefault(false);
    folder->setToolTip("Choose a folder of .npy or .pb files");
    connect(folder, &QPushButton::clicked, this, [this] {
        const QString chosen =
            QFileDialog::getExistingDirectory(this, "Choose a Dump", settings::value("folder").toString());
        counterpart_->setText(chosen.isEmpty() ? counterpart_->text() : chosen);
    });
    auto* row = new QHBoxLayout;
    row->addWidget(counterpart_, 1);
    row->addWidget(folder);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    QPushButton* ok = buttons->button(QDialogButtonBox::Ok);
    ok->setText("Compare");
    ok->setEnabled(!now.b.isEmpty());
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
        connect(choice, &QComboBox::currentIndexChanged, this, [this, own = qs(now.a->path)] {
            counterpart_->setText(counterpart().isEmpty() ? own : counterpart());
        });
    }

    auto* form = new QFormLayout(this);
    form->setVerticalSpacing(10);
    form->addRow("A, the reference:", plainLabel(QFileInfo(qs(now.a->path)).fileName()));
    form->addRow("A runs on:", engines_[SideA]);
    form->addRow("B, to be checked:", row);
    form->addRow("B runs on:", engines_[SideB]);
    form->addRow("&Map:", map_);
    form->addRow("",
                 tintedLabel(R"(A map pairs tensors by hand. It is a JSON file such as {"name in A": "name in B"}. )"
                             "Both sides get the inputs chosen for A."));
    form->addRow(buttons);
    resize(640, heightForWidth(640));
    (now.b.isEmpty() ? counterpart_ : map_)->setFocus();
}

QString CompareDialog::counterpart() const {
    return counterpart_->text().trimmed();
}

std::array<EngineKind, 2> CompareDialog::engines() const {
    return {EngineKind(engines_[SideA]->currentIndex()), EngineKind(engines_[SideB]->currentIndex())};
}

QString CompareDialog::map() const {
    return map_->text().trimmed();
}

}  // namespace graphstep
