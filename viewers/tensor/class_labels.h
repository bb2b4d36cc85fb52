#pragma once

#include <QString>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>

namespace graphstep {

/// The names of a model's classes or tokens.
class ClassLabels {
public:
    /// Reads a name on each line, numbered or not, or JSON: a list, names by number, numbers by name, or a
    /// configuration with "id2label". Fails on anything else.
    [[nodiscard]] static std::shared_ptr<const ClassLabels> read(const QString& path);

    /// Whether they can name an axis of this extent. One name too many is taken for a title, or for a background class
    /// that the model lacks.
    [[nodiscard]] bool fits(std::int64_t extent) const { return shiftFor(extent).has_value(); }
    /// Empty unless they fit.
    [[nodiscard]] QString at(std::int64_t index, std::int64_t extent) const;
    /// Says how they fit such an axis, or that they do not.
    [[nodiscard]] QString describe(std::int64_t extent) const;

private:
    [[nodiscard]] std::optional<std::int64_t> shiftFor(std::int64_t extent) const;

    QString file_;
    std::map<std::int64_t, QString> names_;
    bool isNumbered_ = false;
};

using LabelsPointer = std::shared_ptr<const ClassLabels>;

}  // namespace graphstep
