#include "app/gui/debug/typed_values.h"

#include <QFileInfo>
#include <QRegularExpression>
#include <cmath>
#include <span>

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphstep {
namespace {

constexpr std::int64_t mostRepeated = 100'000;

std::string nested(std::span<const std::string> numbers, std::span<const std::int64_t> shape) {
    if (shape.empty()) {
        return numbers.front();
    }
    const std::size_t each = numbers.size() / shape.front();
    std::vector<std::string> parts;
    for (std::size_t first = 0; first < numbers.size(); first += each) {
        parts.push_back(nested(numbers.subspan(first, each), shape.subspan(1)));
    }
    return '[' + join(parts, ", ") + ']';
}

/// The last open extent takes what the fixed ones leave, and the other open ones are 1.
std::string filled(const std::vector<std::string>& numbers, const ValueInfo& input) {
    Shape shape;
    std::optional<std::size_t> open;
    for (const Dimension& dimension : input.type().dims.value_or(std::vector<Dimension>(1))) {
        open = dimension.isFixed() ? open : shape.size();
        shape.push_back(dimension.isFixed() ? dimension.extent : 1);
    }
    const std::int64_t unit = elementCount(shape);
    const std::int64_t count = std::ssize(numbers);
    if (unit == 0 || count % unit != 0 || (!open && count != unit)) {
        fail(ErrorKind::InvalidInput, "the input '{}' is {}, and takes {}{}, not {}{}", input.name(),
             describe(input.type()), open ? "a multiple of " : "", counted(unit, "value"), count,
             count < unit && unit <= mostRepeated ? ". End with ... to repeat the last" : "");
    }
    if (open) {
        shape[*open] = count / unit;
    }
    return nested(numbers, shape);
}

bool endsInDots(const QString& written) {
    return written.contains(QRegularExpression(R"((\.\.\.|…)[\s\]]*$)"));
}

/// None if it is a path. `fullShape` is asked only for a closing "...".
std::optional<std::string> typedValue(const QString& written, const ValueInfo& input,
                                      const std::function<Shape()>& fullShape) {
    QString rest = written.trimmed();
    if (rest.isEmpty() || QFileInfo::exists(rest)) {
        return std::nullopt;
    }
    // Nested brackets give the shape themselves, and quotes are for strings.
    if (rest.count('[') > 1 || rest.startsWith('"') || rest.startsWith("[\"") || rest == "[]") {
        return rest.startsWith('[') || rest.startsWith('"') ? std::optional(rest.toStdString()) : std::nullopt;
    }
    rest.remove('[').remove(']').replace(u'…', "...");
    const bool repeatsLast = endsInDots(rest);
    std::vector<std::string> numbers;
    for (const QString& word :
         rest.trimmed().chopped(repeatsLast ? 3 : 0).split(QRegularExpression(R"([\s,;]+)"), Qt::SkipEmptyParts)) {
        std::string number = word.toStdString();
        const std::optional<double> real = parseReal(number);
        if (!real && number != "true" && number != "false") {
            if (numbers.empty() || QFileInfo(rest).suffix().contains(QRegularExpression("^[A-Za-z]+$"))) {
                return std::nullopt;
            }
            fail(ErrorKind::InvalidInput, "the values of '{}' hold '{}', which is not a number", input.name(), number);
        }
        // JSON has no ".5", "5." or "007". An integer keeps every digit.
        const std::optional<std::int64_t> whole = parseInteger(number);
        const bool isPlain = !real || std::ranges::all_of(word, [](QChar letter) { return letter.isDigit(); });
        numbers.push_back(whole               ? std::to_string(*whole)
                          : isPlain           ? number
                          : std::isnan(*real) ? "NaN"
                          : std::isinf(*real) ? (*real < 0 ? "-Infinity" : "Infinity")
                                              : text("{}", *real));
    }
    if (numbers.empty()) {
        return std::nullopt;
    }
    if (const Shape full = repeatsLast ? fullShape() : Shape();
        std::ssize(numbers) <= elementCount(full) && elementCount(full) <= mostRepeated && !full.empty()) {
        numbers.resize(elementCount(full), std::string(numbers.back()));
        return nested(numbers, full);
    }
    return filled(numbers, input);
}

}  // namespace

InputChoices withTypedValues(InputChoices choices, const Model& model,
                             const std::map<const ValueInfo*, QString>& fields) {
    for (const bool repeats : {false, true}) {
        for (const auto& [input, written] : fields) {
            const auto fullShape = [&] { return generatedShape(model, *input, choices.load(model)); };
            if (const auto json =
                    endsInDots(written) == repeats ? typedValue(written, *input, fullShape) : std::nullopt) {
                choices.files[input->name()] = *json;
            }
        }
    }
    return choices;
}

}  // namespace graphstep
