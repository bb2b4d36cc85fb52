#pragma once

#include <QString>

class QLineEdit;
class QWidget;

namespace graphstep {

class Workspace;

[[nodiscard]] QString modelFiles();
[[nodiscard]] QString counterpartFiles();
inline constexpr auto tensorFiles = "Tensors (*.npy *.npz *.pb *.safetensors);;All files (*)";

/// Asks for an existing file, starting where the user last chose one. Empty if they cancel.
[[nodiscard]] QString chooseFile(QWidget* parent, const QString& title, const QString& filter);
/// Asks for a model or a trace, and opens it.
void askToOpen(Workspace& workspace, QWidget* parent);

/// A field for a path, with a button that calls chooseFile().
[[nodiscard]] QLineEdit* pathField(const QString& path, const QString& placeholder, const QString& filter);

}  // namespace graphstep
