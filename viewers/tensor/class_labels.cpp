#include "viewers/tensor/class_labels.h"

#include <QFile>
#include <QFileInfo>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QRegularExpression>

#include "core/base/encoding.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

using Names = std::map<std::int64_t, QString>;

QString contentOf(const QString& path) {
    constexpr std::int64_t largest = 64 << 20;
    const std::string name = path.toStdString();
    QFile file(path);
    if (!QFileInfo(path).isFile() || !file.open(QIODevice::ReadOnly)) {
        fail(ErrorKind::Io, "{} is not a file that can be read", name);
    }
    if (file.size() > largest) {
        fail(ErrorKind::Limit, "{} has {}, and a file of labels at most {}", name, byteSize(file.size()),
             byteSize(largest));
    }
    const std::string content = decodeText(file.readAll().toStdString());
    if (content.find('\0') != std::string::npos) {
        fail(ErrorKind::InvalidFile, "{} is not text; labels are a name on each line, or JSON", name);
    }
    return qs(content);
}

/// Keras writes ["n01440764", "tench"].
QString nameIn(const QJsonValue& entry) {
    return entry.isArray() && !entry.toArray().isEmpty() ? entry.toArray().last().toString() : entry.toString();
}

Names namesInJson(const QJsonDocument& document) {
    Names names;
    for (const QJsonValue entry : document.array()) {
        names[std::ssize(names)] = nameIn(entry);
    }
    const QJsonObject entries = document["id2label"].isObject()         ? document["id2label"].toObject()
                                : document["model"]["vocab"].isObject() ? document["model"]["vocab"].toObject()
                                                                        : document.object();
    for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
        const bool isByName = entry.value().isDouble();
        const std::int64_t number =
            isByName ? entry.value().toInteger(-1) : parseInteger(entry.key().toStdString()).value_or(-1);
        if (number < 0 || number > INT32_MAX) {
            return {};
        }
        names[number] = isByName ? entry.key() : nameIn(entry.value());
    }
    return names;
}

/// "3 cat", "3,cat" or a Python dictionary's "3: 'cat',". Empty unless every line but a title is such.
Names numberedNames(const QStringList& lines) {
    static const QRegularExpression numbered(R"re(^[{\s]*+"?(\d{1,9})"?(?:\s*+[:,;]|\s)\s*+(.+)$)re");
    static const QRegularExpression quoted(R"re(^(['"])(.*)\1[,}\s]*$)re");
    Names names;
    for (qsizetype index = 0; index < lines.size(); ++index) {
        if (const QRegularExpressionMatch line = numbered.match(lines[index]); line.hasMatch()) {
            const QRegularExpressionMatch inner = quoted.match(line.captured(2));
            if (!names.emplace(line.captured(1).toLongLong(), inner.hasMatch() ? inner.captured(2) : line.captured(2))
                     .second) {
                return {};
            }
        } else if (index > 0 && !lines[index].isEmpty() && lines[index] != "}") {
            return {};
        }
    }
    // Names such as "20 km/h" start with a number that is not their own.
    return !names.empty() && names.begin()->first <= 1 ? names : Names();
}

Names plainNames(const QStringList& lines) {
    static const QRegularExpression wordNetId(R"(^n\d{8}[\s,]+)");
    Names names;
    for (QString line : lines) {
        names[std::ssize(names)] = line.remove(wordNetId);
    }
    return names;
}

}  // namespace

LabelsPointer ClassLabels::read(const QString& path) {
    auto labels = std::make_shared<ClassLabels>();
    labels->file_ = QFileInfo(path).fileName();
    const QString content = contentOf(path);
    if (const QJsonDocument json = QJsonDocument::fromJson(content.toUtf8()); !json.isNull()) {
        labels->names_ = namesInJson(json);
        labels->isNumbered_ = json.isObject();
    } else {
        QStringList lines = content.split(QRegularExpression("\r\n?|\n"));
        for (QString& line : lines) {
            line = line.left(500).trimmed();
        }
        while (!lines.isEmpty() && lines.back().isEmpty()) {
            lines.pop_back();
        }
        labels->names_ = numberedNames(lines);
        labels->isNumbered_ = !labels->names_.empty();
        if (!labels->isNumbered_) {
            labels->names_ = plainNames(lines);
        }
    }
    if (std::ranges::all_of(labels->names_, [](const auto& entry) { return entry.second.isEmpty(); })) {
        fail(ErrorKind::InvalidFile,
             "{} holds no labels; they are a name on each line, or JSON with a list or \"id2label\"",
             path.toStdString());
    }
    return labels;
}

std::optional<std::int64_t> ClassLabels::shiftFor(std::int64_t extent) const {
    const std::int64_t last = names_.rbegin()->first;
    if (last == extent - 1) {
        return 0;
    }
    return last == extent && (!isNumbered_ || !names_.contains(0)) ? std::optional(1) : std::nullopt;
}

QString ClassLabels::at(std::int64_t index, std::int64_t extent) const {
    const std::optional<std::int64_t> shift = shiftFor(extent);
    const auto found = shift ? names_.find(index + *shift) : names_.end();
    return found != names_.end() ? qs(printable(found->second.left(200).toStdString())) : QString();
}

QString ClassLabels::describe(std::int64_t extent) const {
    const std::optional<std::int64_t> shift = shiftFor(extent);
    if (!shift) {
        return file_ +
               qs(text(" has {}, and this axis {}", counted(std::ssize(names_), "name"), groupedDigits(extent)));
    }
    return file_ + (*shift == 0 ? "" : isNumbered_ ? ", which counts from 1" : ", without its first line");
}

}  // namespace graphstep
