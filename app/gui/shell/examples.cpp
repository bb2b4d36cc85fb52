#include "app/gui/shell/examples.h"

#include <QDir>
#include <QResource>
#include <QStandardPaths>

#include "core/base/files.h"

namespace graphstep {
namespace {

QString unpackFile(const char* file) {
    const QDir folder(QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation) + "/graphstep/examples");
    const QByteArray content = QResource(QString(":/examples/") + file).uncompressedData();
    QFile copy(folder.filePath(file));
    // Rewriting an intact copy would tell a window that has it open that it has changed.
    if (!copy.open(QIODevice::ReadOnly) || copy.readAll() != content) {
        folder.mkpath(".");
        copy.remove();  // While it exists, it is protected as the open model.
        writeFile(copy.fileName().toStdString(), content.toStdString());
    }
    return copy.fileName();
}

}  // namespace

QStringList Example::unpack() const {
    if (counterpart == nullptr) {
        return {unpackFile(file)};
    }
    unpackFile(companion);
    return {unpackFile(file), unpackFile(counterpart)};
}

QString Example::unpackInput() const {
    return input != nullptr ? unpackFile(input) : QString();
}

std::span<const Example> examples() {
    static constexpr Example all[] = {
        {"small_cnn.onnxtxt", "example-cnn", "A small CNN", "Watch it read a digit, one feature map at a time", nullptr,
         nullptr, "digit.png"},
        {"nan_hunt.onnxtxt", "break-nan", "A model that makes NaN", "Run it, then ask where the NaN came from"},
        {"newton_loop.onnxtxt", "example-loop", "A loop", "Step into its body and compare iterations"},
        {"residual_cnn.onnx", "compare", "A faulty conversion", "Compare ONNX with OpenVINO and find the node",
         "residual_cnn_converted.xml", "residual_cnn_converted.bin"},
        {"pooling_net.pt2", "compare", "A bug in PyTorch's ONNX exporter", "Find the line of Python that it gets wrong",
         "pooling_net.onnx", "pooling_net.py"},
    };
    return all;
}

}  // namespace graphstep
