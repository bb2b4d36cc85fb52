#include "core/formats/hidet/task.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphstep::hidetformat {
namespace {

using Kind = Expression::Kind;

/// Fused index arithmetic nests a few dozen deep.
constexpr int deepestExpression = 400;

/// The longer of two that start alike comes first.
constexpr std::string_view binaryOperators[] = {"<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+",
                                                "-",  "*",  "/",  "%",  "<",  ">",  "&",  "|",  "^"};

bool isDigit(char letter) {
    return letter >= '0' && letter <= '9';
}

bool isWordLetter(char letter) {
    return isDigit(letter) || letter == '_' || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

/// Expressions are printed fully parenthesised, so there is no precedence to know.
class Parser {
public:
    explicit Parser(std::string_view line) : line_(line) {}

    Expression whole() {
        Expression result = expression();
        expectEnd();
        return result;
    }

    /// "a: tensor(float32, [1, 128])". A layout may follow the shape.
    TaskTensor parameter() {
        TaskTensor tensor{.name = word()};
        expect(":");
        static_cast<void>(word());
        expect("(");
        tensor.type = type();
        expect(",");
        expect("[");
        tensor.shape = list("]");
        return tensor;
    }

    /// "y: float32[2, 3] where y[v, v_1] = EXPR".
    TaskTensor computation() {
        TaskTensor tensor{.name = word()};
        expect(":");
        tensor.type = type();
        expect("[");
        tensor.shape = list("]");
        expect("where");
        static_cast<void>(word());
        expect("[");
        tensor.axes = words("]");
        expect("=");
        tensor.value = whole();
        return tensor;
    }

    /// "inputs: [a, b]".
    std::vector<std::string> names() {
        static_cast<void>(word());
        expect(":");
        expect("[");
        return words("]");
    }

private:
    [[noreturn]] void failHere(std::string_view wanted) const {
        fail(ErrorKind::InvalidFile, "column {}: {} is expected at '{}'", at_ + 1, wanted, line_.substr(at_, 24));
    }

    char peek() {
        at_ = std::min(line_.find_first_not_of(' ', at_), line_.size());
        return at_ < line_.size() ? line_[at_] : '\0';
    }

    bool accept(std::string_view token) {
        peek();
        const bool isThere = line_.substr(at_).starts_with(token);
        at_ += isThere ? token.size() : 0;
        return isThere;
    }

    void expect(std::string_view token) {
        if (!accept(token)) {
            failHere(text("'{}'", token));
        }
    }

    void expectEnd() {
        if (peek() != '\0') {
            failHere("the end of the line");
        }
    }

    std::string word() {
        peek();
        const std::size_t begin = at_;
        while (at_ < line_.size() && isWordLetter(line_[at_])) {
            ++at_;
        }
        if (at_ == begin) {
            failHere("a name");
        }
        return std::string(line_.substr(begin, at_ - begin));
    }

    DType type() {
        const std::size_t begin = at_;
        const DType named = typeNamed(word());
        if (named == DType::Unknown) {
            at_ = begin;
            failHere("an element type");
        }
        return named;
    }

    std::vector<std::string> words(std::string_view closer) {
        std::vector<std::string> all;
        while (!accept(closer)) {
            all.push_back(word());
            accept(",");
        }
        return all;
    }

    std::vector<Expression> list(std::string_view closer) {
        std::vector<Expression> all;
        while (!accept(closer)) {
            all.push_back(expression());
            accept(",");
        }
        return all;
    }

    Expression expression() {
        if (++depth_ > deepestExpression) {
            fail(ErrorKind::Limit, "the expression is nested more than {} deep", deepestExpression);
        }
        Expression result = term();
        --depth_;
        return result;
    }

    static Expression applied(std::string_view symbol, Expression first) {
        Expression result{.kind = Kind::Operator, .text = std::string(symbol)};
        result.operands.push_back(std::move(first));
        return result;
    }

    Expression term() {
        if (accept("(")) {
            return parenthesised();
        }
        if (isDigit(peek()) || (peek() == '-' && at_ + 1 < line_.size() && isDigit(line_[at_ + 1]))) {
            return number();
        }
        for (const std::string_view symbol : {"-", "!", "~"}) {
            if (accept(symbol)) {
                return applied(symbol, expression());
            }
        }
        return named(word());
    }

    Expression parenthesised() {
        Expression result = expression();
        if (accept("?")) {
            result = applied("?", std::move(result));
            result.operands.push_back(expression());
            expect(":");
            result.operands.push_back(expression());
        } else if (const auto* symbol =
                       std::ranges::find_if(binaryOperators, [this](std::string_view token) { return accept(token); });
                   symbol != std::end(binaryOperators)) {
            result = applied(*symbol, std::move(result));
            result.operands.push_back(expression());
        }
        expect(")");
        return result;
    }

    Expression number() {
        const std::size_t begin = at_++;
        while (at_ < line_.size() && (isDigit(line_[at_]) || line_[at_] == '.' || line_[at_] == 'e' ||
                                      (line_[at_ - 1] == 'e' && (line_[at_] == '-' || line_[at_] == '+')))) {
            ++at_;
        }
        const std::string digits(line_.substr(begin, at_ - begin));
        const bool isSingle = at_ < line_.size() && line_[at_] == 'f';
        if (!parseReal(digits)) {
            at_ = begin;
            failHere("a number");
        }
        at_ += isSingle ? 1 : 0;
        const std::optional<std::int64_t> integer = parseInteger(digits);
        return {.text = digits,
                .type = isSingle                             ? DType::F32
                        : !integer                           ? DType::F64
                        : *integer == std::int32_t(*integer) ? DType::I32
                                                             : DType::I64};
    }

    Expression named(std::string name) {
        if (name == "true" || name == "false") {
            return {.text = name == "true" ? "1" : "0", .type = DType::Bool};
        }
        if (name == "inff" || name == "nanf" || name == "inf" || name == "nan") {
            return {.text = name.substr(0, 3), .type = DType::F32};
        }
        if (accept("[")) {
            return {.kind = Kind::Element, .text = std::move(name), .operands = list("]")};
        }
        if (!accept("(")) {
            return {.kind = Kind::Variable, .text = std::move(name)};
        }
        if (name == "reduce" || name == "arg_reduce") {
            return reduction(name == "reduce" ? Kind::Reduce : Kind::ArgReduce);
        }
        if (name == "let") {
            Expression let{.kind = Kind::Let, .variables = {word()}};
            expect("=");
            let.operands.push_back(expression());
            expect(":");
            let.operands.push_back(expression());
            expect(")");
            return let;
        }
        if (name == "cast" || typeNamed(name) != DType::Unknown) {
            const DType target = name == "cast" ? type() : typeNamed(name);
            accept(",");
            return {.kind = Kind::Cast, .type = target, .operands = list(")")};
        }
        return {.kind = Kind::Call, .text = name.substr(name.starts_with("generic_") ? 8 : 0), .operands = list(")")};
    }

    /// "[n, m], (i, j) => e, sum)".
    Expression reduction(Kind kind) {
        expect("[");
        Expression result{.kind = kind, .operands = list("]")};
        expect(",");
        result.variables = accept("(") ? words(")") : std::vector{word()};
        if (result.variables.size() != result.operands.size()) {
            failHere("one index for each extent");
        }
        expect("=>");
        result.operands.push_back(expression());
        expect(",");
        result.text = word();
        expect(")");
        return result;
    }

    std::string_view line_;
    std::size_t at_ = 0;
    int depth_ = 0;
};

}  // namespace

std::string_view metadataOf(const Node& node, std::string_view key) {
    const auto found = std::ranges::find(node.metadata, key, &Metadata::value_type::first);
    return found != node.metadata.end() ? std::string_view(found->second) : std::string_view();
}

DType typeNamed(std::string_view word) {
    constexpr std::pair<std::string_view, std::string_view> prefixes[] = {
        {"float", "f"}, {"bfloat", "bf"}, {"uint", "u"}, {"int", "i"}, {"complex", "c"}};
    constexpr std::pair<std::string_view, DType> others[] = {{"half", DType::F16},
                                                             {"tfloat32", DType::F32},
                                                             {"bool", DType::Bool},
                                                             {"boolean", DType::Bool},
                                                             {"int4b", DType::I4},
                                                             {"uint4b", DType::U4},
                                                             {"float8_e4m3", DType::F8E4M3FN},
                                                             {"float8_e5m2", DType::F8E5M2}};
    word.remove_prefix(word.starts_with("hidet.") ? 6 : 0);
    for (const auto& [spelling, type] : others) {
        if (word == spelling) {
            return type;
        }
    }
    for (const auto& [prefix, ours] : prefixes) {
        if (word.starts_with(prefix)) {
            return dtypeNamed(std::string(ours).append(word.substr(prefix.size()))).value_or(DType::Unknown);
        }
    }
    return DType::Unknown;
}

Task parseTask(std::string_view source) {
    Task task;
    std::string_view section;
    int number = 0;
    // Indentation does not survive a paste, so sections are known by their keywords.
    for (const std::string_view line : split(source, '\n')) {
        ++number;
        try {
            const std::string_view key = line.substr(0, line.find(':'));
            const bool isEntry =
                line.find(" where ") != std::string_view::npos || line.find(": tensor(") != std::string_view::npos;
            if (!isEntry && (key == "inputs" || key == "outputs")) {
                (key == "inputs" ? task.inputs : task.outputs) = Parser(line).names();
            } else if (!isEntry && (key == "parameters" || key == "computations" || key == "attributes" ||
                                    key == "assertions" || key == "inverse_map" || line == ")")) {
                section = key;
            } else if (section == "parameters") {
                task.parameters.push_back(Parser(line).parameter());
            } else if (section == "computations" && !line.empty()) {
                task.computations.push_back(Parser(line).computation());
            }
        } catch (const Error& error) {
            throw Error(error.kind(), text("line {} of its task, {}", number, error.message()));
        }
    }
    return task;
}

Expression parseExpression(std::string_view source) {
    return Parser(source).whole();
}

}  // namespace graphstep::hidetformat
