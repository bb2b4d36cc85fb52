#include "core/formats/burn/burn_format.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/formats/burn/burn_dialect.h"
#include "core/formats/burn/row.h"
#include "core/formats/pasted_text.h"
#include "core/graph/graph_builder.h"
#include "core/tensor/convert.h"

namespace graphstep::burnformat {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// Just enough of Rust's tokens: strings, words and numbers with their "::" and signs, and single marks.
class Tokens {
public:
    explicit Tokens(std::string_view source) : source_(source) { advance(); }

    [[nodiscard]] std::string_view peek() const { return token_; }
    [[nodiscard]] std::int64_t line() const { return line_; }

    std::string_view take() {
        const std::string_view token = token_;
        advance();
        return token;
    }

    bool accept(std::string_view token) {
        const bool isThere = token_ == token;
        if (isThere) {
            advance();
        }
        return isThere;
    }

    /// Each of the space-separated tokens in turn.
    void expect(std::string_view tokens) {
        for (const std::string_view token : split(tokens, ' ')) {
            if (!accept(token)) {
                fail(ErrorKind::InvalidFile, "'{}' is expected, and {} found", token,
                     token_.empty() ? "the end" : text("'{}'", token_.substr(0, 40)));
            }
        }
    }

    /// A word without the path before it: "Copy" for "Transform::Copy".
    std::string word() {
        const std::string_view token = take();
        return std::string(token.substr(token.rfind(':') + 1));
    }

    std::string string() {
        if (token_.size() < 2 || !token_.starts_with('"') || !token_.ends_with('"')) {
            expect("\"...\"");
        }
        const std::string_view quoted = take();
        std::string plain;
        for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
            plain += quoted[quoted[i] == '\\' ? ++i : i];
        }
        return plain;
    }

    /// Words up to `closer`, separated by commas.
    std::vector<std::string_view> list(std::string_view closer) {
        std::vector<std::string_view> items;
        while (!accept(closer)) {
            items.push_back(take());
            if (token_ != closer) {
                expect(",");
            }
        }
        return items;
    }

private:
    void skipTo(std::size_t end) {
        end = std::min(end, source_.size());
        line_ += std::ranges::count(source_.substr(at_, end - at_), '\n');
        at_ = end;
    }

    void advance() {
        for (skipTo(source_.find_first_not_of(" \t\n", at_));
             source_.substr(at_).starts_with("//") || source_.substr(at_).starts_with("/*");
             skipTo(source_.find_first_not_of(" \t\n", at_))) {
            skipTo(source_[at_ + 1] == '/' ? source_.find('\n', at_)
                                           : std::min(source_.find("*/", at_), source_.size()) + 2);
        }
        constexpr std::string_view marks = " \t\n\"&[](){},;=:/";
        std::size_t end = at_;
        if (source_.substr(at_).starts_with('"')) {
            for (++end; end < source_.size() && source_[end] != '"' && source_[end] != '\n'; ++end) {
                end += source_[end] == '\\' ? 1 : 0;
            }
            ++end;
        } else {
            while ((end = source_.find_first_of(marks, end)) != npos && source_.substr(end).starts_with("::")) {
                end += 2;
            }
        }
        token_ = source_.substr(at_, std::max<std::size_t>(end - at_, 1));
        at_ += token_.size();
    }

    std::string_view source_;
    std::string_view token_;
    std::size_t at_ = 0;
    std::int64_t line_ = 1;
};

std::string withoutDecoration(std::string_view literal) {
    std::string digits(literal);
    std::erase(digits, '_');
    for (const std::string_view suffix : {"f32", "f64", "i32", "i64", "usize"}) {
        digits.resize(digits.size() - (digits.ends_with(suffix) ? suffix.size() : 0));
    }
    return digits;
}

std::vector<std::int64_t> integersOf(const std::vector<std::string_view>& words) {
    std::vector<std::int64_t> numbers;
    for (const std::string_view word : words) {
        const std::optional<std::int64_t> number = word == "true" || word == "false" ? std::int64_t(word == "true")
                                                   : word == "i64::MAX"              ? INT64_MAX
                                                   : word == "i64::MIN" ? INT64_MIN
                                                                        : parseInteger(withoutDecoration(word));
        if (!number) {
            fail(ErrorKind::InvalidFile, "'{}' is not an integer", word);
        }
        numbers.push_back(*number);
    }
    return numbers;
}

std::vector<float> realsOf(const std::vector<std::string_view>& words) {
    std::vector<float> numbers;
    for (const std::string_view word : words) {
        const std::string digits = word == "f32::NEG_INFINITY" ? "-inf"
                                   : word == "f32::INFINITY"   ? "inf"
                                   : word == "f32::NAN"        ? "nan"
                                                               : withoutDecoration(word);
        if (!parseReal(digits)) {
            fail(ErrorKind::InvalidFile, "'{}' is not a number", word);
        }
        numbers.push_back(float(*parseReal(digits)));
    }
    return numbers;
}

struct ParsedRow {
    Node node;
    TypeInfo type;
    Weight::Pointer weight;
};

void readParam(Tokens& tokens, ParsedRow& row) {
    tokens.expect("(");
    row.node.attributes.push_back({"key", tokens.string()});
    tokens.expect(",");
    const std::string transform = tokens.word();
    const std::vector<std::int64_t> bounds =
        integersOf(tokens.accept("(") ? tokens.list(")") : std::vector<std::string_view>());
    tokens.accept(",");
    tokens.expect(")");
    row.node.attributes.push_back({"transform", transform});
    if (!bounds.empty()) {
        row.node.attributes.push_back({"bounds", bounds});
    }
    row.node.op = "Param";
    if (const std::optional<Shape> shape = row.type.fixedShape()) {
        row.type.dtype = DType::F32;
        row.weight = Weight::missing(DType::F32, *shape,
                                     "a weight table only names this weight; its values are in the ONNX model");
    } else if (transform != "Copy") {
        fail(ErrorKind::InvalidFile, "its shape is None, which only Copy allows");
    }
    const std::size_t wanted = transform == "RowsT" ? 2 : transform == "BiasSum" ? 4 : 0;
    if ((wanted == 0 && transform != "Copy" && transform != "CenterRows") || bounds.size() != wanted) {
        fail(ErrorKind::Unsupported,
             "its transform {} is none of Copy, CenterRows, RowsT(a, b) and BiasSum(a, b, c, d)", transform);
    }
}

void readSource(Tokens& tokens, ParsedRow& row) {
    const std::string source = tokens.word();
    if (source == "Param") {
        return readParam(tokens, row);
    }
    row.node.op = source;
    const std::optional<Shape> shape = row.type.fixedShape();
    const DType type = source == "Zeros"             ? DType::F32
                       : source.starts_with("Const") ? dtypeNamed(toLower(source.substr(5))).value_or(DType::Unknown)
                                                     : DType::Unknown;
    if (type == DType::Unknown || type == DType::String) {
        fail(ErrorKind::Unsupported,
             "its source {} is none of Param, ConstF32, ConstI64, ConstI32, ConstBool and Zeros", source);
    }
    if (!shape) {
        fail(ErrorKind::InvalidFile, "its shape is None, which only Copy allows");
    }
    row.type.dtype = type;
    if (source == "Zeros") {
        row.weight = Weight::computed(type, *shape, [shape] { return Tensor::zeros(DType::F32, *shape); });
        return;
    }
    tokens.expect("( & [");
    const std::vector<std::string_view> words = tokens.list("]");
    tokens.accept(",");
    tokens.expect(")");
    if (elementCount(*shape) != std::ssize(words)) {
        fail(ErrorKind::InvalidFile, "it has {}, and its shape {} takes {}", counted(std::ssize(words), "value"),
             describe(*shape), elementCount(*shape));
    }
    row.weight = Weight::of(
        convert(isFloat(type) ? Tensor::of(*shape, realsOf(words)) : Tensor::of(*shape, integersOf(words)), type));
}

void readRow(Tokens& tokens, ParsedRow& row) {
    tokens.expect("path :");
    row.node.name = tokens.string();
    tokens.expect(", shape :");
    if (!tokens.accept("None")) {
        tokens.expect("Some ( & [");
        const Shape shape = integersOf(tokens.list("]"));
        static_cast<void>(elementCount(shape));
        row.type = TypeInfo::of(DType::Unknown, shape);
        tokens.expect(")");
    }
    tokens.expect(", source :");
    readSource(tokens, row);
    tokens.accept(",");
    tokens.expect("}");
}

/// Sorts "submodule2" before "submodule10".
std::string numericKey(std::string_view path) {
    std::string key;
    for (std::size_t at = 0; at < path.size();) {
        const std::size_t digits = std::min(path.find_first_not_of("0123456789", at), path.size()) - at;
        key.append(digits > 0 ? 1 : 0, char('0' + std::min<std::size_t>(digits, 9)))
            .append(path.substr(at, std::max<std::size_t>(digits, 1)));
        at += std::max<std::size_t>(digits, 1);
    }
    return key;
}

bool opensRow(std::string_view rest) {
    return rest.starts_with("Weight") && trim(rest.substr(6, 64)).starts_with('{');
}

std::size_t start(std::string_view text) {
    if (findLine(text, opensRow) == npos) {
        return npos;
    }
    return findLine(text, [](std::string_view rest) {
        return opensRow(rest) || rest.starts_with("use ") || rest.starts_with("pub") || rest.starts_with("const ") ||
               rest.starts_with("#![");
    });
}

Model read(const Source& source) {
    Model model{.format = "burn",
                .dialect = &dialect,
                .cannotRun = "a Burn weight table has no graph to run. Compare it with its ONNX model instead"};
    std::vector<std::pair<std::string, ParsedRow>> rows;
    for (Tokens tokens(source.content); !tokens.peek().empty();) {
        const std::int64_t line = tokens.line();
        if (tokens.take() != "Weight" || !tokens.accept("{")) {
            continue;
        }
        throwIfCancelled();
        ParsedRow row{.node = {.dialect = &dialect, .op = "Unreadable", .metadata = {{"line", std::to_string(line)}}}};
        try {
            readRow(tokens, row);
        } catch (const Error& error) {
            model.diagnostics.push_back({error.kind() == ErrorKind::Unsupported ? Severity::Warning : Severity::Error,
                                         row.node.name, text("line {}: {}", line, error.what())});
        }
        rows.emplace_back(numericKey(row.node.name), std::move(row));
    }
    std::ranges::stable_sort(rows, {}, [](const auto& entry) -> const std::string& { return entry.first; });
    NodeNamer namer;
    for (auto& [key, row] : rows) {
        const std::string path = row.node.name;
        row.node.name = namer.claim(path, "", row.node.op, model.graph.nodes.size());
        if (row.node.name != path && !path.empty()) {
            row.node.metadata.emplace_back("path", path);
            model.diagnostics.push_back(
                {.node = path, .message = text("line {}: the path is given again", row.node.metadata[0].second)});
        }
        row.node.outputs = {addValue(model.graph, row.node.name, row.type, row.weight)};
        model.graph.nodes.push_back(std::move(row.node));
    }
    model.listedNodeCount = std::ssize(rows);
    finishGraph(model.graph, model.diagnostics);
    std::ranges::copy(checkRows(rowsOf(model)), std::back_inserter(model.diagnostics));
    return model;
}

}  // namespace

const Format weightTable{.title = "Burn weight tables", .start = start, .read = read};

}  // namespace graphstep::burnformat
