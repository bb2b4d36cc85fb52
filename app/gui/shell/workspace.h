#pragma once

#include <QFileSystemWatcher>
#include <QObject>
#include <QStringList>
#include <array>

#include "app/gui/debug/debugger.h"
#include "app/gui/diff/comparer.h"
#include "app/gui/repair/repairer.h"
#include "viewers/notice_bar.h"

namespace graphstep {

struct Example;

/// What one window has open: a file, and perhaps an audit or a comparison over it. It has no widgets.
class Workspace : public QObject {
    Q_OBJECT

public:
    /// What a command line gives beside the files. Each may be empty.
    struct Options {
        QString inputs;  ///< For this window alone; they are not remembered.
        QString map;
        QString samples;
    };

    Workspace();

    /// Opens a model or a trace, or compares two files. Pictures and tensors alone are fed to the open model.
    void open(const QStringList& paths, const Options& options = {});
    void openComparison(const RecentComparison& comparison);
    void openExample(const Example& example);
    /// Opens a file, and then warns of `note` unless that is empty.
    void openWithNote(const QString& path, const QString& note);
    void reload();
    /// Closes the repair, or else the comparison, or else the audit, or else the file.
    void close();

    /// A weight table and its ONNX model are audited first, and run only on request.
    void compareWith(const CompareChoices& other);
    /// Runs the two files of the audit, and compares them.
    void runAudit();
    /// Repairs the B of a comparison that has finished.
    void repair(const RepairGoal& goal);

    [[nodiscard]] Debugger& debugger() { return debugger_; }
    [[nodiscard]] Comparer& comparer() { return comparer_; }
    /// What the next comparison starts from: the choices of the open one, or else those of the command line.
    [[nodiscard]] CompareChoices comparedWith() const;
    [[nodiscard]] Repairer& repairer() { return repairer_; }
    /// Whether the open file is a weight table.
    [[nodiscard]] bool holdsTable() const;
    /// Of this file and the open one, one is a weight table and the other its ONNX model. Empty if there is no audit.
    [[nodiscard]] const QString& auditedWith() const { return auditedWith_; }

signals:
    /// The open file or auditedWith() is new. It comes before changed().
    void auditChanged();
    /// Something has opened or closed, and every page has heard of it.
    void changed();
    /// One side of the comparison is to be stepped through, while the comparison stays as it is.
    void debuggingRequested(const graphstep::RunHandover& run);
    void inputsRequested();
    /// For whichever page is in view.
    void noticed(const QString& topic, const graphstep::Notice& notice);

private:
    /// What to do once a file has opened.
    struct Sequel {
        QString path;
        CompareChoices other;  ///< Without a path if there is none.
        bool runs = false;     ///< Whether an audit goes on to a comparison.
        QString note;
        QString picture;                     ///< To feed it, unless it has inputs of its own.
        std::optional<InputChoices> inputs;  ///< To borrow in place of its own.
    };

    void openThen(const Sequel& sequel, const QString& companion = {});
    void followModel();
    void watchFiles();
    void useAsInputs(const QString& archive);
    /// Each goes to the input that it fits best.
    void feed(const QStringList& paths);
    /// Posts the notice once they are in use.
    void useInputs(InputChoices inputs, Notice notice);
    void setAudit(const QString& path);
    void startComparison(const CompareChoices& other);
    [[nodiscard]] std::optional<InputChoices> borrowedInputs() const;

    Debugger debugger_;
    Comparer comparer_;
    Repairer repairer_;
    QString auditedWith_;
    Sequel sequel_;
    CompareChoices proposed_;
    QFileSystemWatcher watcher_;
};

}  // namespace graphstep
