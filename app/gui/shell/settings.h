#pragma once

#include <QByteArray>
#include <QStringList>
#include <QVariant>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "executors/debugger/breakpoint.h"
#include "executors/engines/engine.h"
#include "executors/inputs/input_choices.h"

// What the window remembers. docs/window.md describes the files; their keys must keep their meaning.
namespace graphstep {

/// What is remembered for one model, by its path.
struct ModelSettings {
    InputChoices inputs;
    std::string weightsPath;  ///< For ReadOptions.
    std::vector<Breakpoint> breakpoints;
    std::vector<std::string> watches;
    std::string labelsPath;

    [[nodiscard]] QByteArray toJson(const QString& modelPath) const;
    /// None if it is damaged or of another version.
    [[nodiscard]] static std::optional<ModelSettings> fromJson(const QByteArray& json);
    bool operator==(const ModelSettings&) const = default;
};

/// What a model is compared with, and how.
struct CompareChoices {
    QString path;
    QString map;                          ///< May be empty.
    std::array<EngineKind, 2> engines{};  ///< By Side.
    QString samples;                      ///< May be empty.
    bool probesGivenInputs = false;
    QStringList outputs;  ///< Those that matter. Empty for all.

    bool operator==(const CompareChoices&) const = default;
};

struct RecentComparison {
    QString a;
    CompareChoices b;

    /// "a.onnx against b.xml".
    [[nodiscard]] QString title() const;
    bool operator==(const RecentComparison&) const = default;
};

namespace settings {

[[nodiscard]] ModelSettings forModel(const QString& modelPath);
/// Throws Error if the file cannot be written.
void storeForModel(const QString& modelPath, const ModelSettings& remembered);

[[nodiscard]] QVariant value(const QString& key);
void setValue(const QString& key, const QVariant& content);

/// The latest first.
[[nodiscard]] QStringList recentFiles();
void addRecentFile(const QString& path);
/// The latest first.
[[nodiscard]] QList<RecentComparison> recentComparisons();
void addRecentComparison(const RecentComparison& comparison);
/// And the comparisons.
void clearRecentFiles();

}  // namespace settings
}  // namespace graphstep
