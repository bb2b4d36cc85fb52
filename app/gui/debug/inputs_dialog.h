#pragma once

#include <QDialog>
#include <map>
#include <string>

#include "executors/inputs/input_choices.h"

class QLabel;
class QLineEdit;
class QSpinBox;

namespace graphstep {

class Debugger;
class PictureOptions;

/// Takes a file or typed values for each input, or the shape of the values to generate. It closes once a run has
/// started on them.
class InputsDialog : public QDialog {
    Q_OBJECT

public:
    InputsDialog(Debugger& debugger, QWidget* parent);

    void accept() override;

private:
    struct InputRow {
        const ValueInfo* info = nullptr;
        QLineEdit* file = nullptr;
        QLineEdit* shape = nullptr;
    };

    [[nodiscard]] QWidget* makeInputRows(const InputChoices& now);
    [[nodiscard]] QWidget* makeGeneration(const InputChoices& now);
    /// The dimensions and the typed values alone. Fails on values that cannot be read.
    [[nodiscard]] InputChoices typedChoices() const;
    /// Fails on a shape or values that cannot be read.
    [[nodiscard]] InputChoices choices() const;
    /// Follows any change to the fields.
    void refresh();
    void refuse(const QString& message);

    Debugger& debugger_;
    ModelPointer model_;
    QLineEdit* archive_ = nullptr;
    QLineEdit* weights_ = nullptr;
    std::vector<InputRow> rows_;
    std::map<std::string, QSpinBox*> dims_;
    QSpinBox* seed_ = nullptr;
    PictureOptions* pictureOptions_ = nullptr;
    QLabel* error_ = nullptr;
    QPushButton* ok_ = nullptr;
};

/// Opens that dialog over the window that holds `asker`.
void askForInputs(Debugger& debugger, QWidget* asker);

}  // namespace graphstep
