#pragma once

#include <QDialog>

#include "executors/session.h"

class QCheckBox;
class QComboBox;
class QLineEdit;

namespace graphstep {

/// Asks where to write a trace, in which format and with which steps.
class ExportTraceDialog : public QDialog {
    Q_OBJECT

public:
    ExportTraceDialog(const Snapshot& run, QWidget* parent);

    [[nodiscard]] QString path() const;
    [[nodiscard]] TraceOptions options() const;
    /// Asks before it lets a file be replaced.
    void accept() override;

private:
    QLineEdit* path_;
    QComboBox* format_;
    QCheckBox* tensors_;
    QLineEdit* nodes_;
    QLineEdit* ops_;
};

}  // namespace graphstep
