#pragma once

#include <QByteArray>
#include <QString>

#include "core/graph/model.h"

/// Writes small OpenVINO IR files.
namespace graphstep::testing {

/// A layer called "TYPE_ID" whose ports count from 0, inputs first. `type` may end in its opset, as in "Loop-5".
/// `data` holds the attributes of <data>, and `inner` any further elements.
[[nodiscard]] QString irLayer(int id, const QString& type, int inputs, int outputs, const QString& data = {},
                              const QString& inner = {});
[[nodiscard]] QString irParameter(int id, const QString& shape, const QString& type = "f32");
[[nodiscard]] QString irResult(int id);

/// <layers> and <edges>. The edges are written "0:0>2:1", layer and port, with spaces between them.
[[nodiscard]] QString irGraph(const QString& layers, const QString& edges);

/// Opens `graph` as a net of this version, with a .bin unless `bin` is null.
[[nodiscard]] ModelPointer irModel(const QString& graph, const QByteArray& bin = {}, int version = 11);

}  // namespace graphstep::testing
