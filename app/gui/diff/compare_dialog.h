#pragma once

class QWidget;

namespace graphstep {

class Workspace;

/// Asks for what a comparison still lacks, and starts it: both files, a table's ONNX model, or B with its options.
void askToCompare(Workspace& workspace, QWidget* parent);

}  // namespace graphstep
