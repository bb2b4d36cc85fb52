#pragma once

#include <QByteArray>
#include <QStringList>
#include <QVariant>
#include <optional>
#include <string>
#include <vector>

#include "executors/debugger/breakpoint.h"
#include "executors/inputs/input_choices.h"

// What the window remembers. docs/window.md describes the files; their keys must keep their meaning.
namespace graphstep {

/// What is remembered for one model, by its path.
struct ModelSettings {
    InputChoices inputs;
    std::string weightsPath;  ///< For ReadOptions.
    std::vector<Breakpoint> breakpoints;
    std::vector<std::string> watches;

    [[nodiscard]] QByteArray toJson(const QString& modelPath) const;
    /// None if it is damaged or of another version.
    [[nodiscard]] static std::optional<ModelSettings> fromJson(const QByteArray& json);
    bool operator==(const ModelSettings&) const = default;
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
void clearRecentFiles();

}  // namespace settings
}  // namespace graphstep
