#include "app/gui/shell/settings.h"

#include <QCryptographicHash>
#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QSettings>
#include <QStandardPaths>

#include "core/base/error.h"
#include "core/base/files.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

constexpr auto modelSchema = "graphstep-window-model/1";

// In the order of their enumerations.
const QStringList layouts{"auto", "nchw", "nhwc"};
const QStringList resizes{"stretch", "crop", "none"};
const QStringList normalizations{"unit", "none", "signed", "imagenet", "own_of_unit", "own_of_pixels"};
constexpr qsizetype mostRecent = 10;

template <typename Choice>
Choice choiceOf(const QStringList& words, const QJsonValue& word) {
    return Choice(std::max<qsizetype>(0, words.indexOf(word.toString())));
}

QString folder() {
    return QStandardPaths::writableLocation(QStandardPaths::GenericConfigLocation) + "/graphstep";
}

/// The version is in the names, so that releases which store things differently leave each other's files alone.
QSettings general() {
    return {folder() + "/window-1.ini", QSettings::IniFormat};
}

QString fileFor(const QString& modelPath) {
    const QByteArray digest = QCryptographicHash::hash(modelPath.toUtf8(), QCryptographicHash::Sha256);
    return folder() + "/models-1/" + digest.toHex().left(32) + ".json";
}

std::string textOf(const QJsonValue& value) {
    return value.toString().toStdString();
}

QJsonArray channelsToJson(const std::array<float, 3>& numbers) {
    return {numbers[0], numbers[1], numbers[2]};
}

std::array<float, 3> channelsFromJson(const QJsonValue& json, double otherwise) {
    return {float(json[0].toDouble(otherwise)), float(json[1].toDouble(otherwise)), float(json[2].toDouble(otherwise))};
}

QJsonObject comparisonToJson(const RecentComparison& comparison) {
    const CompareChoices& b = comparison.b;
    return {{"a", comparison.a},
            {"b", b.path},
            {"map", b.map},
            {"engines", QJsonArray{qs(name(b.engines[0])), qs(name(b.engines[1]))}},
            {"samples", b.samples},
            {"probe", b.probesGivenInputs},
            {"outputs", QJsonArray::fromStringList(b.outputs)}};
}

RecentComparison comparisonFromJson(const QJsonValue& json) {
    const auto engine = [&](int side) {
        const auto found =
            std::ranges::find(allEngines, textOf(json["engines"][side]), [](EngineKind kind) { return name(kind); });
        return found != std::end(allEngines) ? *found : EngineKind::Reference;
    };
    return {json["a"].toString(),
            {json["b"].toString(),
             json["map"].toString(),
             {engine(0), engine(1)},
             json["samples"].toString(),
             json["probe"].toBool(),
             json["outputs"].toVariant().toStringList()}};
}

QJsonObject inputsToJson(const InputChoices& inputs) {
    QJsonObject files;
    for (const auto& [input, path] : inputs.files) {
        files[qs(input)] = qs(path);
    }
    QJsonObject shapes;
    for (const auto& [input, shape] : inputs.shapes) {
        QJsonArray extents;
        for (const std::int64_t extent : shape) {
            extents.append(qint64(extent));
        }
        shapes[qs(input)] = extents;
    }
    QJsonObject dims;
    for (const auto& [symbol, extent] : inputs.dims) {
        dims[qs(symbol)] = qint64(extent);
    }
    const QJsonObject image{{"layout", layouts[int(inputs.image.layout)]},
                            {"resize", resizes[int(inputs.image.resize)]},
                            {"normalization", normalizations[int(inputs.image.normalization)]},
                            {"bgr", inputs.image.bgr},
                            {"mean", channelsToJson(inputs.image.mean)},
                            {"deviation", channelsToJson(inputs.image.deviation)}};
    return {{"image", image},
            {"archive", qs(inputs.archive)},
            {"weights_archive", qs(inputs.weightsArchive)},
            {"files", files},
            {"shapes", shapes},
            {"dims", dims},
            {"seed", qint64(inputs.seed)}};
}

InputChoices inputsFromJson(const QJsonValue& json) {
    InputChoices inputs{.archive = textOf(json["archive"]),
                        .weightsArchive = textOf(json["weights_archive"]),
                        .seed = std::uint64_t(json["seed"].toInteger()),
                        .image = {.layout = choiceOf<ImageOptions::Layout>(layouts, json["image"]["layout"]),
                                  .resize = choiceOf<ImageOptions::Resize>(resizes, json["image"]["resize"]),
                                  .normalization = choiceOf<ImageOptions::Normalization>(
                                      normalizations, json["image"]["normalization"]),
                                  .bgr = json["image"]["bgr"].toBool(),
                                  .mean = channelsFromJson(json["image"]["mean"], 0),
                                  .deviation = channelsFromJson(json["image"]["deviation"], 1)}};
    for (const QString& input : json["files"].toObject().keys()) {
        inputs.files[input.toStdString()] = textOf(json["files"][input]);
    }
    for (const QString& input : json["shapes"].toObject().keys()) {
        Shape& shape = inputs.shapes[input.toStdString()];
        for (const QJsonValue extent : json["shapes"][input].toArray()) {
            shape.push_back(extent.toInteger());
        }
    }
    for (const QString& symbol : json["dims"].toObject().keys()) {
        inputs.dims[symbol.toStdString()] = json["dims"][symbol].toInteger();
    }
    return inputs;
}

}  // namespace

QByteArray ModelSettings::toJson(const QString& modelPath) const {
    QJsonArray stops;
    for (const Breakpoint& breakpoint : breakpoints) {
        stops.append(QJsonObject{{"where", qs(describe(breakpoint))}, {"enabled", breakpoint.enabled}});
    }
    QJsonArray watched;
    for (const std::string& watch : watches) {
        watched.append(qs(watch));
    }
    return QJsonDocument(QJsonObject{{"schema", modelSchema},
                                     {"model", modelPath},
                                     {"inputs", inputsToJson(inputs)},
                                     {"weights_path", qs(weightsPath)},
                                     {"breakpoints", stops},
                                     {"watches", watched},
                                     {"labels", qs(labelsPath)}})
        .toJson();
}

std::optional<ModelSettings> ModelSettings::fromJson(const QByteArray& json) {
    const QJsonDocument document = QJsonDocument::fromJson(json);
    if (document["schema"].toString() != modelSchema) {
        return {};
    }
    ModelSettings result{.inputs = inputsFromJson(document["inputs"]),
                         .weightsPath = textOf(document["weights_path"]),
                         .labelsPath = textOf(document["labels"])};
    for (const QJsonValue entry : document["breakpoints"].toArray()) {
        try {
            result.breakpoints.push_back(parseBreakpoint(textOf(entry["where"])));
        } catch (const Error&) {
            continue;  // One damaged entry need not cost the others.
        }
        result.breakpoints.back().enabled = entry["enabled"].toBool(true);
    }
    for (const QJsonValue entry : document["watches"].toArray()) {
        result.watches.push_back(textOf(entry));
    }
    return result;
}

QString RecentComparison::title() const {
    const auto side = [](const QString& path, EngineKind engine) {
        return QFileInfo(path).fileName() +
               (engine == EngineKind::Reference ? "" : " on " + qs(graphstep::title(engine)));
    };
    return side(a, b.engines[0]) + " against " + side(b.path, b.engines[1]);
}

namespace settings {

ModelSettings forModel(const QString& modelPath) {
    QFile file(fileFor(modelPath));
    return file.open(QIODevice::ReadOnly) ? ModelSettings::fromJson(file.readAll()).value_or(ModelSettings())
                                          : ModelSettings();
}

void storeForModel(const QString& modelPath, const ModelSettings& remembered) {
    const QString path = fileFor(modelPath);
    if (remembered == ModelSettings()) {
        QFile::remove(path);
        return;
    }
    QDir().mkpath(QFileInfo(path).path());
    writeFile(path.toStdString(), remembered.toJson(modelPath).toStdString());
}

QVariant value(const QString& key) {
    return general().value(key);
}

void setValue(const QString& key, const QVariant& content) {
    general().setValue(key, content);
}

QStringList recentFiles() {
    return value("recent_files").toStringList();
}

void addRecentFile(const QString& path) {
    QStringList files = recentFiles();
    files.removeAll(path);
    files.prepend(path);
    setValue("recent_files", files.mid(0, mostRecent));
}

QList<RecentComparison> recentComparisons() {
    QList<RecentComparison> comparisons;
    for (const QJsonValue entry : QJsonDocument::fromJson(value("recent_comparisons").toString().toUtf8()).array()) {
        comparisons << comparisonFromJson(entry);
    }
    comparisons.removeIf([](const RecentComparison& one) { return one.a.isEmpty() || one.b.path.isEmpty(); });
    return comparisons;
}

void addRecentComparison(const RecentComparison& comparison) {
    QJsonArray entries{comparisonToJson(comparison)};
    for (const RecentComparison& old : recentComparisons()) {
        const bool isSame =
            old.a == comparison.a && old.b.path == comparison.b.path && old.b.engines == comparison.b.engines;
        if (!isSame && entries.size() < mostRecent) {
            entries << comparisonToJson(old);
        }
    }
    setValue("recent_comparisons", QString::fromUtf8(QJsonDocument(entries).toJson(QJsonDocument::Compact)));
}

void clearRecentFiles() {
    general().remove("recent_files");
    general().remove("recent_comparisons");
}

}  // namespace settings
}  // namespace graphstep
