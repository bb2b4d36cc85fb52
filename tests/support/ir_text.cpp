#include "tests/support/ir_text.h"

#include <QFile>
#include <QStringList>
#include <QTemporaryDir>

#include "core/formats/read_model.h"

namespace graphstep::testing {
namespace {

QString ports(int first, int count) {
    QString all;
    for (int id = first; id < first + count; ++id) {
        all += QString("<port id='%1'/>").arg(id);
    }
    return all;
}

void write(const QString& path, const QByteArray& bytes) {
    QFile file(path);
    if (!file.open(QIODevice::WriteOnly) || file.write(bytes) != bytes.size()) {
        qFatal("cannot write a temporary file");
    }
}

}  // namespace

QString irLayer(int id, const QString& type, int inputs, int outputs, const QString& data, const QString& inner) {
    const QStringList parts = type.split('-');
    return QString(
               "<layer id='%1' name='%2_%1' type='%2' version='opset%3'><data "
               "%4/><input>%5</input><output>%6</output>%7</layer>\n")
        .arg(QString::number(id), parts[0], parts.value(1, "1"), data, ports(0, inputs), ports(inputs, outputs), inner);
}

QString irParameter(int id, const QString& shape, const QString& type) {
    return irLayer(id, "Parameter", 0, 1, QString("shape='%1' element_type='%2'").arg(shape, type));
}

QString irResult(int id) {
    return irLayer(id, "Result", 1, 0);
}

QString irGraph(const QString& layers, const QString& edges) {
    QString elements;
    for (QString edge : edges.split(' ', Qt::SkipEmptyParts)) {
        const QStringList ids = edge.replace('>', ':').split(':');
        elements += QString("<edge from-layer='%1' from-port='%2' to-layer='%3' to-port='%4'/>")
                        .arg(ids[0], ids[1], ids[2], ids[3]);
    }
    return "<layers>" + layers + "</layers><edges>" + elements + "</edges>";
}

ModelPointer irModel(const QString& graph, const QByteArray& bin, int version) {
    const QTemporaryDir folder;
    write(folder.filePath("model.xml"),
          QString("<net name='test' version='%1'>%2</net>").arg(version).arg(graph).toUtf8());
    if (!bin.isNull()) {
        write(folder.filePath("model.bin"), bin);
    }
    return readModel(folder.filePath("model.xml").toStdString());
}

}  // namespace graphstep::testing
