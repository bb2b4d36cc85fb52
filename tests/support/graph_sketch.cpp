#include "tests/support/graph_sketch.h"

#include "core/formats/onnx/onnx_dialect.h"
#include "core/graph/graph_builder.h"

namespace graphstep::testing {

ValueId GraphSketch::value(const std::string& name) {
    const auto [entry, isNew] = values_.try_emplace(name);
    if (isNew) {
        entry->second = addValue(graph_, name, TypeInfo::of(DType::F32, {1, 8}));
    }
    return entry->second;
}

std::string GraphSketch::input(const std::string& name, const Shape& shape) {
    graph_.inputs.push_back(value(name));
    graph_.values[value(name)].declared = TypeInfo::of(DType::F32, shape);
    return name;
}

std::string GraphSketch::weight(const std::string& name, Tensor tensor) {
    const ValueId id = value(name);
    graph_.values[id].declared = TypeInfo::of(tensor.dtype(), tensor.shape());
    graph_.values[id].weight = Weight::of(std::move(tensor));
    return name;
}

std::string GraphSketch::node(const std::string& name, const std::string& op, const std::vector<std::string>& inputs) {
    Node added{.name = name, .dialect = &onnxformat::dialect, .op = op, .version = 17};
    for (const std::string& input : inputs) {
        added.inputs.push_back(value(input));
    }
    added.outputs = {value(name)};
    graph_.nodes.push_back(std::move(added));
    return name;
}

std::string GraphSketch::transformer(int layers) {
    std::string x = input("hidden");
    input("mask");
    weight("w", Tensor::zeros(DType::F32, {8, 8}));
    for (int layer = 0; layer < layers; ++layer) {
        const std::string scope = "/layers." + std::to_string(layer);
        std::string h = node(scope + "/attn/MatMul", "MatMul", {x, "w"});
        h = node(scope + "/attn/Add", "Add", {h, "mask"});
        h = node(scope + "/attn/Softmax", "Softmax", {h});
        x = node(scope + "/Add", "Add", {x, node(scope + "/attn/MatMul_1", "MatMul", {h, x})});
        h = node(scope + "/mlp/Relu", "Relu", {node(scope + "/mlp/MatMul", "MatMul", {x, "w"})});
        x = node(scope + "/Add_1", "Add", {x, node(scope + "/mlp/MatMul_1", "MatMul", {h, "w"})});
    }
    return x;
}

ModelPointer GraphSketch::finish(const std::vector<std::string>& outputs) {
    for (const std::string& output : outputs) {
        graph_.outputs.push_back(value(output));
    }
    auto model = std::make_shared<Model>();
    model->path = "sketch.onnx";
    model->dialect = &onnxformat::dialect;
    model->graph = std::move(graph_);
    finishGraph(model->graph, model->diagnostics);
    return model;
}

}  // namespace graphstep::testing
