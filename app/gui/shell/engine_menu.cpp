#include "app/gui/shell/engine_menu.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QFileInfo>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>

#include "app/gui/debug/debugger.h"
#include "app/gui/shell/file_choosers.h"
#include "app/gui/shell/workspace.h"
#include "core/base/text.h"
#include "executors/engines/engine_batch.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

constexpr std::array realEngines{EngineKind::OnnxRuntime, EngineKind::OpenVino};

}  // namespace

EngineMenu::EngineMenu(Workspace& workspace, QWidget* parent)
    : QMenu("En&gines", parent), workspace_(workspace), debugger_(workspace.debugger()) {
    const auto add = [this](EngineKind kind, const QString& title, const auto& act) {
        QAction* action = addAction(title.arg(qs(graphstep::title(kind))), this, act);
        action->setEnabled(false);
        connect(&debugger_, &Debugger::modelChanged, action, [this, action, kind] {
            action->setEnabled(debugger_.canRun() && runs(kind, *debugger_.model()->dialect));
        });
    };
    for (const EngineKind kind : realEngines) {
        add(kind, "Check %1 Against the Reference", [this, kind] {
            workspace_.compareWith({.path = debugger_.facts().path, .engines = {EngineKind::Reference, kind}});
        });
    }
    addSeparator();
    for (const EngineKind kind : realEngines) {
        add(kind, "Run on %1 and Open the Trace", [this, kind] { run(kind); });
    }
    addSeparator();
    addAction("&Libraries…", this, &EngineMenu::askForLibraries);
}

void EngineMenu::complain(const QString& message) {
    emit workspace_.noticed("engine", {Severity::Error, message});
}

void EngineMenu::run(EngineKind kind) {
    if (!traces_) {
        traces_.emplace();
    }
    if (!traces_->isValid()) {
        complain("Cannot make a temporary folder: " + traces_->errorString());
        return;
    }
    const QString path = traces_->filePath(QFileInfo(debugger_.facts().path).completeBaseName() + " on " +
                                           qs(graphstep::title(kind)) + ".json");
    debugger_.perform("Running " + qs(graphstep::title(kind)),
                      [this, kind, path](Session& session, RunControl& control) {
                          const BatchResult result =
                              runBatchOn({kind}, session.model(), session.inputs(),
                                         {.tracePath = path.toStdString(), .trace = {.withTensors = true}}, &control);
                          return [this, path, result] {
                              if (result.stop.reason == StopReason::Finished) {
                                  workspace_.openWithNote(path, sentence(join(result.notes, "; ")));
                              } else if (result.stop.reason != StopReason::Paused) {
                                  complain(sentence(result.stop.message));
                              }
                          };
                      });
}

void EngineMenu::askForLibraries() {
    auto* dialog = new QDialog(parentWidget());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Engine Libraries");
    auto* form = new QFormLayout(dialog);
    form->setVerticalSpacing(10);
    const auto reporting = [this](const auto& act) {
        try {
            act();
        } catch (const Error& error) {
            complain(qs(error.what()));
        }
    };
    for (const EngineKind kind : realEngines) {
        QLineEdit* field = pathField({}, "The one that is installed", "Libraries (*.so *.so.*);;All files (*)");
        field->setObjectName(qs(name(kind)));
        form->addRow(qs(graphstep::title(kind)) + ':', field);
        reporting([&] { field->setText(qs(rememberedLibrary(kind))); });
        connect(dialog, &QDialog::accepted, this,
                [=] { reporting([&] { rememberLibrary(kind, field->text().trimmed().toStdString()); }); });
    }
    form->addRow("", tintedLabel("To test your own build, name its libonnxruntime.so or libopenvino_c.so. The packages "
                                 "that pip installs hold them too. The command line uses the same setting."));
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    form->addRow(buttons);
    dialog->resize(640, dialog->heightForWidth(640));
    dialog->open();
}

}  // namespace graphstep
