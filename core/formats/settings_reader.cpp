#include "core/formats/settings_reader.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"

namespace graphstep {
namespace {

template <typename T>
T attributeOr(const Node& node, std::string_view name, const T& fallback) {
    const Attribute* attribute = node.findAttribute(name);
    return attribute != nullptr ? attributeAs<T>(*attribute) : fallback;
}

}  // namespace

std::int64_t SettingsReader::integer(std::string_view attribute, std::int64_t fallback) const {
    return attributeOr(node(), attribute, fallback);
}

SettingsReader::Integers SettingsReader::list(std::string_view attribute) const {
    return attributeOr<Integers>(node(), attribute, {});
}

std::string SettingsReader::word(std::string_view attribute, const char* fallback) const {
    return toLower(attributeOr<std::string>(node(), attribute, fallback));
}

SettingsReader::Integers SettingsReader::operand(std::size_t index) const {
    const Value value = view_.input(index);
    return value.isTensor() ? toVector<std::int64_t>(value.tensor()) : Integers();
}

std::int64_t SettingsReader::rank() const {
    if (const Value data = view_.input(0); data.isTensor()) {
        return data.tensor().rank();
    }
    if (node().input(0) == noValue) {
        return 0;
    }
    const TypeInfo& type = view_.graph.value(node().input(0)).type();
    return type.dims ? std::ssize(*type.dims) : 0;
}

void SettingsReader::setList(const std::string& key, const Integers& values, bool isDefault) {
    if (!values.empty()) {
        set(key, describe(AttributeValue(values)), isDefault);
    }
}

void SettingsReader::setAxes(const std::string& key, Integers axes, bool isDefault) {
    const std::int64_t count = rank();
    if (count > 0 && !axes.empty()) {
        std::ranges::for_each(axes, [&](std::int64_t& axis) { axis = normalizeAxis(axis, count); });
        std::ranges::sort(axes);
        set(key, key == "axis" ? std::to_string(axes[0]) : describe(AttributeValue(axes)), isDefault);
    }
}

void SettingsReader::setSpan(bool reachesLastAxis) {
    if (const auto axis = settings_.find("axis"); axis != settings_.end()) {
        const bool isWider = reachesLastAxis && axis->second.value != std::to_string(rank() - 1);
        set("the span", isWider ? text("axes {} to {} together", axis->second.value, rank() - 1) : "one axis", false);
    }
}

void SettingsReader::copyInteger(const std::string& key, std::int64_t fallback) {
    set(key, std::to_string(integer(key, fallback)), lacks(key));
}

void SettingsReader::copyWord(const std::string& key, const char* fallback) {
    set(key, word(key, fallback), lacks(key));
}

void SettingsReader::copyAxis(std::int64_t fallback) {
    setAxes("axis", {integer("axis", fallback)}, lacks("axis"));
}

void SettingsReader::copyReal(const std::string& key, std::string_view attribute) {
    if (!lacks(attribute)) {
        set(key, text("{:g}", attributeOr(node(), attribute, 0.0)), false);
    }
}

void SettingsReader::copyRealOperand(const std::string& key, std::size_t index) {
    const bool isStored = node().input(index) != noValue && view_.graph.value(node().input(index)).weight;
    if (const Value value = isStored ? view_.input(index) : Value(); value.isTensor() && value.tensor().size() == 1) {
        set(key, text("{:g}", toScalar<double>(value.tensor())), false);
    }
}

void SettingsReader::readWindow(const Integers& pads) {
    const std::size_t spatial = std::max<std::int64_t>(rank() - 2, 0);
    for (const char* key : {"strides", "dilations"}) {
        const Integers given = list(key);
        setList(key, given.empty() ? Integers(spatial, 1) : given, given.empty());
    }
    const std::string mode = word("auto_pad", "notset");
    if (mode.starts_with("same")) {
        set("auto_pad", mode, false);
    } else if (mode == "valid" || pads.empty()) {
        setList("pads", Integers(2 * spatial, 0), mode != "valid");
    } else {
        setList("pads", pads);
    }
}

void SettingsReader::readResize(bool hasCoordinateModes) {
    const std::string mode = word("mode", "nearest");
    const auto says = [&](std::string_view part) { return mode.find(part) != std::string::npos; };
    set("mode", says("linear") ? "linear" : says("cubic") ? "cubic" : mode, lacks("mode"));
    if (hasCoordinateModes) {
        copyWord("coordinate_transformation_mode", "half_pixel");
        if (mode == "nearest") {
            copyWord("nearest_mode", "round_prefer_floor");
        }
    }
}

void SettingsReader::readRecurrence() {
    copyWord("direction", "forward");
    copyInteger("linear_before_reset", 0);
}

void SettingsReader::readReals() {
    for (const char* key : {"epsilon", "alpha", "min", "max"}) {
        copyReal(key, key);
    }
    copyReal("epsilon", "eps");
}

}  // namespace graphstep
