#include "core/formats/pytorch/size_expression.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"

namespace graphstep::pytorchformat {
namespace {

constexpr double symbolExample = 12;

struct Infix {
    std::string_view constructor;
    std::string_view sign;  ///< Empty if it is written as a call.
    double (*apply)(double, double);
};

constexpr Infix infixes[] = {
    {"Add", " + ", [](double a, double b) { return a + b; }},
    {"Mul", "*", [](double a, double b) { return a * b; }},
    {"Pow", "**", [](double a, double b) { return std::pow(a, b); }},
    {"FloorDiv", "//", [](double a, double b) { return std::floor(a / b); }},
    {"Mod", "%", [](double a, double b) { return std::fmod(a, b); }},
    {"PythonMod", "%", [](double a, double b) { return a - b * std::floor(a / b); }},
    {"Max", "", [](double a, double b) { return std::max(a, b); }},
    {"Min", "", [](double a, double b) { return std::min(a, b); }},
};

SizeExpression combined(std::string_view constructor, const std::vector<SizeExpression>& operands) {
    if (constructor == "Symbol" || constructor == "Integer") {
        return operands.front();
    }
    const auto* infix = std::ranges::find(infixes, constructor, &Infix::constructor);
    const bool isKnown = infix != std::end(infixes);
    const bool isCall = !isKnown || infix->sign.empty();
    std::vector<std::string> parts;
    double example = operands.front().example;
    for (const SizeExpression& operand : operands) {
        const bool needsBrackets =
            !isCall && constructor != "Add" && operand.text.find_first_of("+/%") != std::string::npos;
        example = isKnown && !parts.empty() ? infix->apply(example, operand.example) : example;
        parts.push_back(needsBrackets ? "(" + operand.text + ")" : operand.text);
    }
    return {isCall ? text("{}({})", toLower(constructor), join(parts, ", ")) : join(parts, infix->sign), example};
}

/// Takes one term off the front of `rest`.
SizeExpression takeTerm(std::string_view& rest, int depth) {
    const std::string_view word = trim(rest.substr(0, rest.find_first_of("(),")));
    rest.remove_prefix(std::min(rest.find_first_of("(),"), rest.size()));
    if (!rest.starts_with('(') || depth > limits::bodyNesting) {
        const bool isQuoted = word.size() > 2 && word.starts_with('\'');
        return {std::string(isQuoted ? word.substr(1, word.size() - 2) : word),
                parseReal(word).value_or(symbolExample)};
    }
    std::vector<SizeExpression> operands;
    while (rest.starts_with(operands.empty() ? '(' : ',')) {
        rest.remove_prefix(1);
        operands.push_back(takeTerm(rest, depth + 1));
    }
    rest.remove_prefix(rest.starts_with(')') ? 1 : 0);
    return combined(word, operands);
}

}  // namespace

SizeExpression parseSizeExpression(std::string_view written) {
    std::string_view rest = written;
    const SizeExpression expression = takeTerm(rest, 0);
    const bool isUnderstood = rest.empty() && written.find("Symbol(") != std::string_view::npos;
    return isUnderstood ? expression : SizeExpression{std::string(written), expression.example};
}

}  // namespace graphstep::pytorchformat
