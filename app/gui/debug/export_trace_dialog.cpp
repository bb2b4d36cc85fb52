#include "app/gui/debug/export_trace_dialog.h"

#include <QCheckBox>
#include <QComboBox>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QPushButton>

#include "app/gui/shell/settings.h"
#include "core/base/text.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

std::vector<std::string> patternsIn(const QLineEdit* field) {
    std::vector<std::string> patterns;
    for (const QString& part : field->text().split(',')) {
        if (!part.trimmed().isEmpty()) {
            patterns.push_back(part.trimmed().toStdString());
        }
    }
    return patterns;
}

}  // namespace

ExportTraceDialog::ExportTraceDialog(const Snapshot& run, QWidget* parent)
    : QDialog(parent),
      path_(new QLineEdit),
      format_(new QComboBox),
      tensors_(new QCheckBox("Also save every &tensor, in a .npz of the same name")),
      nodes_(new QLineEdit),
      ops_(new QLineEdit) {
    setWindowTitle("Export Trace");
    const QString folder = settings::value("folder").toString();
    path_->setObjectName("tracePath");
    path_->setText(QDir(folder.isEmpty() ? QDir::currentPath() : folder)
                       .filePath(QFileInfo(qs(run.model->path)).completeBaseName() + ".trace.json"));
    connect(path_->addAction(Theme::icon("open"), QLineEdit::TrailingPosition), &QAction::triggered, this, [this] {
        const QString chosen = QFileDialog::getSaveFileName(this, "Export Trace", path(), "JSON (*.json)", nullptr,
                                                            QFileDialog::DontConfirmOverwrite);
        path_->setText(chosen.isEmpty() ? path_->text() : chosen);
    });
    format_->setObjectName("traceFormat");
    format_->addItems({"graphstep trace: shapes, statistics and hashes", "Chrome trace: timings, for Perfetto"});
    tensors_->setObjectName("traceTensors");
    // The style outlines the box in a shade of the window colour, which cannot be seen in the dark theme.
    QPalette outlined;
    outlined.setColor(QPalette::Window, Theme::colors().unchecked);
    tensors_->setPalette(outlined);
    nodes_->setObjectName("traceNodes");
    nodes_->setPlaceholderText("All, or patterns such as /encoder/*, Conv_1?");
    ops_->setObjectName("traceOps");
    ops_->setPlaceholderText("All, or patterns such as MatMul, Conv*");

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    QPushButton* ok = buttons->button(QDialogButtonBox::Ok);
    ok->setText("Export");
    connect(path_, &QLineEdit::textChanged, ok,
            [ok](const QString& path) { ok->setEnabled(!path.trimmed().isEmpty()); });
    connect(buttons, &QDialogButtonBox::accepted, this, &ExportTraceDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);

    auto* form = new QFormLayout(this);
    form->setVerticalSpacing(8);
    form->addRow(tintedLabel("The trace holds the " + qs(counted(run.stepCount, "step")) + " executed so far."));
    form->addRow("&File:", path_);
    form->addRow("F&ormat:", format_);
    form->addRow(QString(), tensors_);
    form->addRow("Only &nodes:", nodes_);
    form->addRow("Only o&perators:", ops_);
    form->addRow(buttons);
    setMinimumWidth(560);
}

QString ExportTraceDialog::path() const {
    return path_->text().trimmed();
}

TraceOptions ExportTraceDialog::options() const {
    return {.format = format_->currentIndex() == 0 ? TraceFormat::Json : TraceFormat::Chrome,
            .withTensors = tensors_->isChecked(),
            .nodes = patternsIn(nodes_),
            .ops = patternsIn(ops_)};
}

void ExportTraceDialog::accept() {
    if (const QFileInfo trace(path()); trace.exists()) {
        QMessageBox question(QMessageBox::Question, windowTitle(), "Replace " + trace.fileName() + '?',
                             QMessageBox::Yes | QMessageBox::No, this);
        question.setTextFormat(Qt::PlainText);
        if (question.exec() != QMessageBox::Yes) {
            return;
        }
    }
    QDialog::accept();
}

}  // namespace graphstep
