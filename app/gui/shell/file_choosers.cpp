#include "app/gui/shell/file_choosers.h"

#include <QAction>
#include <QFileDialog>
#include <QLineEdit>

#include "app/gui/shell/settings.h"
#include "app/gui/shell/workspace.h"
#include "core/base/text.h"
#include "core/formats/registry.h"
#include "viewers/theme.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

/// Those of traces are among them.
QString modelPatterns() {
    return "*." + qs(join(modelExtensions(), " *."));
}

}  // namespace

QString modelFiles() {
    return "Models and traces (" + modelPatterns() + ");;All files (*)";
}

QString counterpartFiles() {
    return "Models, dumps and traces (" + modelPatterns() + " *.npz *.npy *.safetensors);;All files (*)";
}

QString chooseFile(QWidget* parent, const QString& title, const QString& filter) {
    const QString path = QFileDialog::getOpenFileName(parent, title, settings::value("folder").toString(), filter);
    if (!path.isEmpty()) {
        settings::setValue("folder", QFileInfo(path).absolutePath());
    }
    return path;
}

void askToOpen(Workspace& workspace, QWidget* parent) {
    if (const QString path = chooseFile(parent, "Open a Model or a Trace", modelFiles()); !path.isEmpty()) {
        workspace.open({path});
    }
}

QLineEdit* pathField(const QString& path, const QString& placeholder, const QString& filter) {
    auto* field = new QLineEdit(path);
    field->setPlaceholderText(placeholder);
    field->setClearButtonEnabled(true);
    QAction* browse = field->addAction(Theme::icon("open"), QLineEdit::TrailingPosition);
    browse->setToolTip("Choose a file");
    QObject::connect(browse, &QAction::triggered, field, [field, filter] {
        if (const QString chosen = chooseFile(field, "Choose a File", filter); !chosen.isEmpty()) {
            field->setText(chosen);
        }
    });
    return field;
}

}  // namespace graphstep
