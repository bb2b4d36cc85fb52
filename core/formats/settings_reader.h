#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/graph/settings.h"

namespace graphstep {

/// What a dialect writes a node's common settings with. Reading fails on an attribute of the wrong type.
class SettingsReader {
public:
    using Integers = std::vector<std::int64_t>;

    explicit SettingsReader(const NodeView& view) : view_(view) {}

    [[nodiscard]] const Node& node() const { return view_.node; }
    [[nodiscard]] bool lacks(std::string_view attribute) const { return node().findAttribute(attribute) == nullptr; }
    [[nodiscard]] std::int64_t integer(std::string_view attribute, std::int64_t fallback) const;
    [[nodiscard]] Integers list(std::string_view attribute) const;
    /// In lower case.
    [[nodiscard]] std::string word(std::string_view attribute, const char* fallback) const;
    /// Empty if the input is not known.
    [[nodiscard]] Integers operand(std::size_t index) const;

    void set(const std::string& key, std::string value, bool isDefault) {
        settings_[key] = {std::move(value), isDefault};
    }
    /// An empty list sets nothing.
    void setList(const std::string& key, const Integers& values, bool isDefault = false);
    /// Axes of the first input; they set nothing if its rank is not known. "axis" is written as one number.
    void setAxes(const std::string& key, Integers axes, bool isDefault = false);

    /// Whether a softmax, whose "axis" is set, normalises over the axes after that too.
    void setSpan(bool reachesLastAxis);

    // Each of these sets the setting from the attribute of the same name.
    void copyInteger(const std::string& key, std::int64_t fallback);
    void copyWord(const std::string& key, const char* fallback);
    void copyAxis(std::int64_t fallback);
    /// Sets nothing if the node lacks `attribute`.
    void copyReal(const std::string& key, std::string_view attribute);
    void copyRealOperand(const std::string& key, std::size_t index);

    // Groups of attributes that ONNX and OpenVINO spell alike.
    /// `pads` are all the beginnings and then all the ends, or empty for none.
    void readWindow(const Integers& pads);
    void readResize(bool hasCoordinateModes);
    void readRecurrence();
    void readReals();

    [[nodiscard]] Settings take() { return std::move(settings_); }

private:
    /// Of the first input; 0 if it is not known.
    [[nodiscard]] std::int64_t rank() const;

    const NodeView& view_;
    Settings settings_;
};

}  // namespace graphstep
