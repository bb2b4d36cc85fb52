#include "executors/kernels/words.h"

#include "executors/ops/onnx/adapting.h"

namespace graphstep::onnxops {
namespace {

Values stringConcatOp(const OpCall& op) {
    return {concatenateStrings(op.input(0), op.input(1))};
}

Values stringSplitOp(const OpCall& op) {
    const SplitStrings out =
        splitStrings(op.input(0), op.attribute<std::string>("delimiter", ""), intAttribute(op, "maxsplit", -1));
    return {out.pieces, out.counts};
}

Values regexFullMatchOp(const OpCall& op) {
    return {matchWhole(op.input(0), op.attribute<std::string>("pattern"))};
}

Values stringNormalizerOp(const OpCall& op) {
    const Tensor& input = op.input(0);
    requireShape(input, input.rank() == 2 ? Shape{1, input.size()} : Shape{input.size()}, "the input");
    const auto action = op.choice<LetterCase>(
        "case_change_action",
        {{"NONE", LetterCase::Unchanged}, {"LOWER", LetterCase::Lower}, {"UPPER", LetterCase::Upper}});
    const std::vector<std::string> stopWords = stringsAttribute(op, "stopwords");
    Tensor words = withoutWords(input, Tensor::fromStrings({std::ssize(stopWords)}, stopWords),
                                flagAttribute(op, "is_case_sensitive"));
    words = words.size() > 0 ? changeCase(words, action) : Tensor::zeros(DType::String, {1});
    return {input.rank() == 2 ? words.reshaped({1, words.size()}) : words};
}

Values tfIdfVectorizerOp(const OpCall& op) {
    enum class Mode { Frequency, Presence, WeightedFrequency };
    const auto mode =
        op.choice<Mode>("mode", {{"TF", Mode::Frequency}, {"IDF", Mode::Presence}, {"TFIDF", Mode::WeightedFrequency}});
    const Tensor& input = op.input(0);
    const bool strings = input.dtype() == DType::String;
    const std::vector<std::string> words = stringsAttribute(op, "pool_strings");
    const NgramOptions options{.pool = strings ? Tensor::fromStrings({std::ssize(words)}, words)
                                               : Tensor::vector(op.attribute<Shape>("pool_int64s")),
                               .starts = op.attribute<Shape>("ngram_counts"),
                               .columns = op.attribute<Shape>("ngram_indexes"),
                               .shortest = intAttribute(op, "min_gram_length"),
                               .longest = intAttribute(op, "max_gram_length"),
                               .mostSkipped = intAttribute(op, "max_skip_count")};
    Tensor counts = countNgrams(strings ? input : convert(input, DType::I64), options);
    if (mode == Mode::Presence) {
        counts = clamp(counts, 0, 1);
    }
    if (const std::vector<double> weights = realsAttribute(op, "weights");
        mode != Mode::Frequency && !weights.empty()) {
        requireLength(weights.size(), counts.dim(-1), "weights");
        counts = multiply(counts, convert(Tensor::vector(weights), DType::F32));
    }
    return {counts};
}

constexpr OpEntry table[] = {
    {.name = "RegexFullMatch", .since = 20, .run = regexFullMatchOp, .reads = {1, "pattern"}},
    {.name = "StringConcat", .since = 20, .run = stringConcatOp, .reads = {2}},
    {.name = "StringNormalizer",
     .since = 10,
     .run = stringNormalizerOp,
     .reads = {1, "case_change_action is_case_sensitive stopwords", "locale= locale=c locale=c.* locale=en*"}},
    {.name = "StringSplit", .since = 20, .run = stringSplitOp, .reads = {1, "delimiter maxsplit"}},
    {.name = "TfIdfVectorizer",
     .since = 9,
     .run = tfIdfVectorizerOp,
     .reads = {1,
               "max_gram_length max_skip_count min_gram_length mode ngram_counts ngram_indexes pool_int64s "
               "pool_strings weights"}},
};

}  // namespace

OpFamily stringOps() {
    return table;
}

}  // namespace graphstep::onnxops
