#include "core/formats/tosa/signatures.h"

#include <algorithm>
#include <map>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/tosa/layouts.h"
#include "core/formats/tosa/shape_rules.h"

namespace graphstep::tosaformat {
namespace {

constexpr int anyNumber = -1;

struct Row {
    std::string_view operators;
    /// "?" marks an argument, "!" one that decides the result's shape, and "..." a parameter that repeats.
    std::string_view parameters;
    /// Rows between "|": the types of each parameter, then ">" those of the results, then "@" the accumulator's.
    /// "=0" is the type of parameter 0. A row that starts with "0.x" or "1.1" holds only for those versions.
    std::string_view types;
    ShapeRule rule = nullptr;
    int results = 1;
};

constexpr std::pair<std::string_view, std::string_view> typeGroups[] = {
    {"float", "f16,bf16,f32"}, {"f8", "f8e4m3fn,f8e5m2"}, {"int", "i8,i16,i32,i64"},
    {"wide", "i32,i64,float"}, {"shape", "i64,i32"},      {"data", "bool,int,float,f8"},
};

constexpr std::string_view convolutionParameters = "input weight bias input_zp? weight_zp?";
constexpr std::string_view depthwiseTypes =
    "i8 i8,i4 i32 =0 =1 >=2 @i32 | i16 i8 i48 =0 =1 >=2 @i48 | f16 f16 f16 =0 =1 >=2 @f16,f32 |"
    "bf16 bf16 bf16 =0 =1 >=2 @f32 | f32 f32 f32 =0 =1 >=2 @f32 | f8 =0 f16 =0 =1 >=2 @f16 |"
    "0.x f16,bf16 =0 f32 =0 =1 >=2 @f32";
constexpr std::string_view mixedConvolutionTypes =
    "1.1 f8,float f8,float float =0 =1 >=2 @=2 |"
    "1.1 f8,float f8,float float =0 =1 >=2 @f32";
constexpr std::string_view matMulTypes =
    "i8 i8 =0 =1 >i32 | i16 i16 =0 =1 >i48 | f16 f16 =0 =1 >f16,f32 | bf16,f32 =0 =0 =1 >f32 | f8 =0 =0 =1 >f16 |"
    "1.1 f8 f8 =0 =1 >f16,f32 | 1.1 bf16 bf16 =0 =1 >bf16";
constexpr std::string_view averageTypes =
    "i8,i16 =0 =0 shape shape shape >=0 @i32 | f16 =0 =0 shape shape shape >=0 @f16,f32 |"
    "bf16,f32 =0 =0 shape shape shape >=0 @f32 | f8 =0 =0 shape shape shape >=0 @f16";

/// An operator in several rows has the types of them all.
constexpr Row rows[] = {
    {"CONST CONST_SHAPE", "", ""},
    {"IDENTITY VARIABLE_READ VARIABLE_WRITE", "input", "data,i4,i48,u8,u16 >=0", rules::sameShape},
    {"COND_IF", "condition...", "", nullptr, anyNumber},
    {"WHILE_LOOP", "...", "", nullptr, anyNumber},

    {"CONV2D CONV3D DEPTHWISE_CONV2D", convolutionParameters, depthwiseTypes, rules::convolution},
    {"TRANSPOSE_CONV2D", convolutionParameters, depthwiseTypes, rules::transposedConvolution},
    {"FULLY_CONNECTED", convolutionParameters, depthwiseTypes, rules::fullyConnected},
    {"CONV2D CONV3D TRANSPOSE_CONV2D", "", mixedConvolutionTypes},
    {"MATMUL MATMUL_T", "A B a_zp? b_zp?", matMulTypes, rules::matMul},
    {"MATMUL_T", "", "f8,float f8,float =0 =1 >float"},
    {"AVG_POOL2D AVG_POOL2D_ADAPTIVE", "input input_zp? output_zp? kernel! stride! pad!", averageTypes, rules::pool},
    {"MAX_POOL2D MAX_POOL2D_ADAPTIVE", "input kernel! stride! pad!", "i8,i16,float,f8 shape shape shape >=0",
     rules::pool},
    {"RESIZE", "input scale! offset! border!",
     "i8 shape shape shape >i8,i32 | i16 shape shape shape >i16,i48 | float shape shape shape >=0 |"
     "1.1 f8 shape shape shape >=0",
     rules::resize},
    {"FFT2D", "input_real input_imag", "f32 f32 >f32", rules::fourier, 2},
    {"RFFT2D", "input", "f32 >f32", rules::fourier, 2},

    {"CEIL COS ERF EXP FLOOR LOG RECIPROCAL RSQRT SIGMOID SIN TANH", "input", "float >=0", rules::sameShape},
    {"ABS", "input", "wide >=0", rules::sameShape},
    {"BITWISE_NOT", "input", "int >=0", rules::sameShape},
    {"LOGICAL_NOT", "input", "bool >=0", rules::sameShape},
    {"CLZ", "input", "i32,i64 >=0", rules::sameShape},
    {"NEGATE", "input input1_zp? output_zp?", "int,float =0 =0 >=0", rules::sameShape},
    {"CLAMP", "input", "i8,i16,float >=0", rules::clamp},
    {"TABLE", "input table?", "i8 =0 >i8 | i16 =0 >i32", rules::table},
    {"CAST", "input",
     "bool >i8,i16,i32 | i8 >bool,i16,i32,float | i16 >bool,i8,i32,float | i32 >bool,i8,i16,float |"
     "f16,bf16 >i8,i16,i32,f32,f8 | f32 >i8,i16,i32,f16,bf16,f8 | f8 >float |"
     "1.1 bool >f32,i64 | 1.1 f32 >bool | 1.1 i32 >i64 | 1.1 i64 >bool,i32",
     rules::cast},
    {"RESCALE", "input multiplier? shift? input_zp? output_zp?",
     "i8,i16,i32,i48 i16,i32 i8 =0 i8,i16,i32 >=4 | u8,u16 i16,i32 i8 =0 i8,i16 >=4 | i8,i16 i16,i32 i8 =0 u8,u16 >=4",
     rules::rescale},

    {"ADD SUB MAXIMUM MINIMUM", "input1 input2", "wide =0 >=0", rules::broadcast},
    {"POW", "input1 input2", "float =0 >=0", rules::broadcast},
    {"INTDIV", "input1 input2", "i32,i64 =0 >=0", rules::broadcast},
    {"MUL", "input1 input2 shift?", "i8,i16,i32 =0 i8 >i32 | i64,float =0 i8 >=0", rules::multiply},
    {"ARITHMETIC_RIGHT_SHIFT LOGICAL_LEFT_SHIFT LOGICAL_RIGHT_SHIFT BITWISE_AND BITWISE_OR BITWISE_XOR",
     "input1 input2", "int =0 >=0", rules::broadcast},
    {"LOGICAL_AND LOGICAL_OR LOGICAL_XOR", "input1 input2", "bool =0 >=0", rules::broadcast},
    {"EQUAL GREATER GREATER_EQUAL", "input1 input2", "wide =0 >bool", rules::broadcast},
    {"SELECT", "input1 input2 input3", "bool bool,int,float =1 >=1", rules::broadcast},

    {"ARGMAX ARGMIN", "input", "i8,i16,float,f8 >i32 | 1.1 int,float,f8 >i32,i64", rules::argExtreme},
    {"REDUCE_ALL REDUCE_ANY", "input", "bool >=0", rules::reduce},
    {"REDUCE_MAX REDUCE_MIN", "input", "int,float >=0", rules::reduce},
    {"REDUCE_PRODUCT", "input", "float >=0 | 0.x i32 >=0", rules::reduce},
    {"REDUCE_SUM", "input", "wide >=0", rules::reduce},

    {"CONCAT", "input...", "data >=0", rules::concat},
    {"PAD", "input padding! pad_const?", "data shape =0 >=0", rules::pad},
    {"RESHAPE", "input new_shape!", "data shape >=0", rules::reshape},
    {"REVERSE", "input", "data >=0", rules::reverse},
    {"SLICE", "input start! size!", "data shape shape >=0", rules::slice},
    {"TILE", "input multiples!", "data shape >=0", rules::tile},
    {"TRANSPOSE", "input perms!", "data shape >=0", rules::transpose},
    {"GATHER", "values indices", "int,float,f8 i32,i64 >=0 | 1.1 bool i32,i64 >=0", rules::gather},
    {"ROW_GATHER", "values indices row_count!", "data i32,i64 i32 >=0", rules::gather},
    {"SCATTER", "values_in indices input", "int,float,f8 i32,i64 =0 >=0 | 1.1 bool i32,i64 =0 >=0", rules::scatter},

    {"DIM", "input", "data >i64", rules::dim},
    {"ADD_SHAPE SUB_SHAPE MUL_SHAPE DIV_SHAPE DIV_CEIL_SHAPE DIV_FLOOR_SHAPE MOD_SHAPE MAX_SHAPE MIN_SHAPE",
     "input1 input2", "i64 i64 >i64", rules::shapeArithmetic},
    {"EXP2_SHAPE LOG2_CEIL_SHAPE LOG2_FLOOR_SHAPE", "input", "i64 >i64", rules::sameShape},
    {"CONCAT_SHAPE", "input...", "i64 >i64", rules::concatShapes},
    {"SLICE_SHAPE", "input start! size!", "i64 i32 i32 >i64", rules::slice},
    {"ASSERT_EQUAL_SHAPE", "input1 input2", "i64 i64", rules::assertEqualShapes, 0},
};

void addTypes(std::string_view names, std::vector<DType>& types) {
    for (const std::string_view word : split(names, ',')) {
        if (const std::optional<DType> type = dtypeNamed(word)) {
            types.push_back(*type);
        }
        for (const auto& [group, members] : typeGroups) {
            if (group == word) {
                addTypes(members, types);
            }
        }
    }
}

TypeChoice choiceOf(std::string_view word) {
    TypeChoice choice;
    if (word.starts_with('=')) {
        choice.sameAs = word[1] - '0';
    } else {
        addTypes(word, choice.types);
    }
    return choice;
}

TypeRow typeRowOf(std::string_view words) {
    TypeRow row;
    for (const std::string_view word : split(words, ' ')) {
        if (word == "0.x") {
            row.until = version10;
        } else if (word == "1.1") {
            row.since = version11;
        } else if (word.starts_with('>')) {
            row.result = choiceOf(word.substr(1));
        } else if (word.starts_with('@')) {
            row.accumulator = choiceOf(word.substr(1));
        } else {
            row.parameters.push_back(choiceOf(word));
        }
    }
    return row;
}

Signature signatureOf(const Row& row) {
    Signature signature{.isVariadic = row.parameters.ends_with("..."), .rule = row.rule};
    if (row.results != anyNumber) {
        signature.results = row.results;
    }
    for (const std::string_view word : split(row.parameters, ' ')) {
        if (const std::string_view name = word.substr(0, word.find_first_of("?!.")); !name.empty()) {
            signature.parameters.push_back({name, word.ends_with('?') || word.ends_with('!'), word.ends_with('!')});
        }
    }
    return signature;
}

}  // namespace

std::vector<std::string> operandNames(const Graph& graph, const Node& node) {
    const Signature* signature = findSignature(node.op);
    if (signature == nullptr || signature->isVariadic) {
        return {};
    }
    try {
        const Operands operands(*signature, graph, node, {});
        std::vector<std::string> names;
        for (std::size_t input = 0; input < operands.inputCount(); ++input) {
            names.emplace_back(operands.nameOf(input));
        }
        return names;
    } catch (const Error&) {
        return {};
    }
}

std::size_t mostInputs(const Node& node) {
    const Signature* signature = findSignature(node.op);
    if (signature == nullptr || signature->isVariadic) {
        return signature != nullptr ? SIZE_MAX : 0;
    }
    return std::ranges::count_if(signature->parameters, [&](const Parameter& parameter) {
        // Early versions have one attribute for integer data and another for floats.
        const Attribute* given = node.findAttribute(parameter.name);
        given = given != nullptr ? given : node.findAttribute(std::string(parameter.name) + "_int");
        const auto* list = given != nullptr ? std::get_if<Shape>(&given->value) : nullptr;
        return !parameter.isArgument || given == nullptr || (list != nullptr && list->empty());
    });
}

std::string_view attributesOf(std::string_view op) {
    static const auto lists = [] {
        std::map<std::string_view, std::string> all;
        for (const Layout* layout : {&earlyLayout(), &candidateLayout(), &finalLayout()}) {
            for (const auto& [name, table] : layout->tableOfOperator) {
                for (const AttributeField& field : table.fields) {
                    all[name].append(all[name].empty() ? "" : " ").append(field.field.name);
                }
            }
        }
        return all;
    }();
    const auto found = lists.find(op);
    return found != lists.end() ? std::string_view(found->second) : std::string_view();
}

const Signature* findSignature(std::string_view op) {
    static const auto signatures = [] {
        std::map<std::string_view, Signature> all;
        for (const Row& row : rows) {
            for (const std::string_view name : split(row.operators, ' ')) {
                Signature& signature = all.emplace(name, signatureOf(row)).first->second;
                for (const std::string_view words : split(row.types, '|')) {
                    signature.types.push_back(typeRowOf(words));
                }
            }
        }
        return all;
    }();
    const auto found = signatures.find(op);
    return found != signatures.end() ? &found->second : nullptr;
}

}  // namespace graphstep::tosaformat
