#include <map>

#include "core/base/text.h"
#include "executors/kernels/indexing.h"
#include "executors/kernels/matmul.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/predictors.h"
#include "executors/kernels/reduce.h"
#include "executors/kernels/shapes.h"
#include "executors/ops/onnx/adapting.h"

// The linear, tree and support-vector models of ai.onnx.ml. Scores are F64 [rows, targets] until they are output.
namespace graphstep::onnxops {
namespace {

Tensor featureRows(const OpCall& op) {
    const Tensor& input = op.input(0);
    requireInRange(input.rank(), 1, 2, "the rank of the features");
    return convert(flatten(input, -1), DType::F64);
}

// From the attribute `name`, or from its double-precision twin. Empty if the node has neither.
std::vector<double> reals(const OpCall& op, const std::string& name) {
    const std::string twin = name + "_as_tensor";
    return op.hasAttribute(twin) ? toVector<double>(op.attribute<Tensor>(twin)) : realsAttribute(op, name);
}

Tensor realVector(const OpCall& op, const std::string& name) {
    return Tensor::vector(reals(op, name));
}

Tensor plusOffsets(const Tensor& scores, const OpCall& op, const std::string& name) {
    const Tensor offsets = realVector(op, name);
    if (offsets.size() == 0) {
        return scores;
    }
    requireBroadcastsTo(offsets, scores.shape(), name);
    return add(scores, offsets);
}

ScoreTransform transformOf(const OpCall& op) {
    return op.choice<ScoreTransform>("post_transform", {{"NONE", ScoreTransform::None},
                                                        {"SOFTMAX", ScoreTransform::Softmax},
                                                        {"LOGISTIC", ScoreTransform::Logistic},
                                                        {"SOFTMAX_ZERO", ScoreTransform::SoftmaxOfNonZero},
                                                        {"PROBIT", ScoreTransform::Probit}});
}

Tensor finished(const OpCall& op, const Tensor& scores) {
    return convert(transformScores(scores, transformOf(op)), DType::F32);
}

Tensor labelsOf(const OpCall& op) {
    return listAttribute(op, {"classlabels_strings", "classlabels_int64s", "classlabels_ints"});
}

// A lone score speaks for the second of two classes; the first gets what is left of `total`.
Tensor forBothClasses(const Tensor& scores, double total = 0) {
    return scores.dim(1) == 1 ? concat({unary(Unary::Affine, scores, -1, total), scores}, 1) : scores;
}

Values classified(const OpCall& op, const Tensor& ranking, const Tensor& scores) {
    const Tensor best = argExtreme(Extreme::Largest, ranking, {.axis = 1, .keepDims = false});
    return {gather(labelsOf(op), best, {}), finished(op, scores)};
}

Tensor linearScores(const OpCall& op, const std::string& offsets) {
    const Tensor rows = featureRows(op);
    const Tensor weights = reshape(realVector(op, "coefficients"), {-1, rows.dim(1)});
    return plusOffsets(matMul(rows, weights, {.transposeB = true}), op, offsets);
}

Values linearRegressorOp(const OpCall& op) {
    const Tensor scores = linearScores(op, "intercepts");
    requireInRange(intAttribute(op, "targets", 1), scores.dim(1), scores.dim(1), "targets, for these coefficients,");
    return {finished(op, scores)};
}

Values linearClassifierOp(const OpCall& op) {
    const Tensor scores = forBothClasses(linearScores(op, "intercepts"));
    return classified(op, scores, scores);
}

// [rows, vectors].
Tensor similarities(const OpCall& op) {
    std::vector<double> parameters = realsAttribute(op, "kernel_params");
    parameters.resize(3);
    const auto kind = op.choice<Similarity>("kernel_type", {{"LINEAR", Similarity::Linear},
                                                            {"POLY", Similarity::Polynomial},
                                                            {"RBF", Similarity::Radial},
                                                            {"SIGMOID", Similarity::Sigmoid}});
    const Tensor rows = featureRows(op);
    return similarity(rows, reshape(realVector(op, "support_vectors"), {-1, rows.dim(1)}),
                      {.kind = kind, .gamma = parameters[0], .offset = parameters[1], .degree = parameters[2]});
}

Values svmRegressorOp(const OpCall& op) {
    Tensor scores =
        intAttribute(op, "n_supports", 0) == 0
            ? linearScores(op, "rho")
            : plusOffsets(matMul(similarities(op), unsqueeze(realVector(op, "coefficients"), {1})), op, "rho");
    if (flagAttribute(op, "one_class")) {
        scores = select(compare(Comparison::Greater, scores, Tensor::scalar(0.0)), Tensor::scalar(1.0),
                        Tensor::scalar(-1.0));
    }
    return {finished(op, scores)};
}

Values svmClassifierOp(const OpCall& op) {
    if (reals(op, "support_vectors").empty()) {
        const Tensor scores = forBothClasses(linearScores(op, "rho"));
        return classified(op, scores, scores);
    }
    const auto sizes = op.attribute<Shape>("vectors_per_class");
    const Tensor decisions =
        plusOffsets(pairwiseDecisions(similarities(op), realVector(op, "coefficients"), sizes), op, "rho");
    const Tensor votes = pairwiseVotes(decisions, std::ssize(sizes));
    if (reals(op, "prob_a").empty()) {
        return classified(op, votes, forBothClasses(decisions));
    }
    requireShape(realVector(op, "prob_a"), {decisions.dim(1)}, "prob_a");
    const Tensor logits = plusOffsets(multiply(decisions, realVector(op, "prob_a")), op, "prob_b");
    return classified(op, votes, coupleProbabilities(unary(Unary::Sigmoid, scaled(logits, -1)), std::ssize(sizes)));
}

// An attribute with an entry for each of `count` things.
Shape column(const OpCall& op, const std::string& name, std::size_t count) {
    const Shape values = intsAttribute(op, name);
    requireLength(values.size(), std::int64_t(count), name);
    return values;
}

Shape missingGoesTrue(const OpCall& op, std::size_t count) {
    const std::string name = "nodes_missing_value_tracks_true";
    return intsAttribute(op, name).empty() ? Shape(count) : column(op, name, count);
}

// In the order in which TreeEnsemble numbers them.
constexpr std::pair<std::string_view, NodeTest> nodeTests[] = {
    {"BRANCH_LEQ", NodeTest::LessOrEqual}, {"BRANCH_LT", NodeTest::Less},  {"BRANCH_GTE", NodeTest::GreaterOrEqual},
    {"BRANCH_GT", NodeTest::Greater},      {"BRANCH_EQ", NodeTest::Equal}, {"BRANCH_NEQ", NodeTest::NotEqual},
    {"BRANCH_MEMBER", NodeTest::Member},   {"LEAF", NodeTest::Leaf},
};

NodeTest testNamed(const std::string& mode) {
    for (const auto& [word, test] : nodeTests) {
        if (word == mode) {
            return test;
        }
    }
    fail(ErrorKind::InvalidValue, "a node mode must be LEAF, or BRANCH_ and LEQ, LT, GTE, GT, EQ or NEQ; found '{}'",
         printable(mode));
}

// `leaves` is what the names of the leaves' attributes begin with.
Forest forestByIds(const OpCall& op, const std::string& leaves) {
    const std::vector<std::string> modes = stringsAttribute(op, "nodes_modes");
    const std::size_t count = modes.size();
    const Shape trees = column(op, "nodes_treeids", count);
    const Shape ids = column(op, "nodes_nodeids", count);
    const Shape features = column(op, "nodes_featureids", count);
    const Shape whenTrue = column(op, "nodes_truenodeids", count);
    const Shape whenFalse = column(op, "nodes_falsenodeids", count);
    const Shape missing = missingGoesTrue(op, count);
    const std::vector<double> thresholds = reals(op, "nodes_values");
    requireLength(thresholds.size(), std::int64_t(count), "nodes_values");

    Forest forest;
    std::map<std::int64_t, std::map<std::int64_t, std::int64_t>> positions;
    for (std::int64_t i = 0; i < std::ssize(modes); ++i) {
        if (positions[trees[i]].empty()) {
            forest.roots.push_back(i);
        }
        positions[trees[i]].emplace(ids[i], i);
    }
    const auto find = [&](std::int64_t tree, std::int64_t id) {
        const auto found = positions[tree].find(id);
        if (found == positions[tree].end()) {
            fail(ErrorKind::InvalidValue, "tree {} has no node {}", tree, id);
        }
        return found->second;
    };
    for (std::size_t i = 0; i < count; ++i) {
        TreeNode& node =
            forest.nodes.emplace_back(TreeNode{testNamed(modes[i]), features[i], thresholds[i], missing[i] != 0});
        if (node.test != NodeTest::Leaf) {
            node.whenTrue = find(trees[i], whenTrue[i]);
            node.whenFalse = find(trees[i], whenFalse[i]);
        }
    }
    const std::vector<double> weights = reals(op, leaves + "_weights");
    const Shape leafTrees = column(op, leaves + "_treeids", weights.size());
    const Shape leafIds = column(op, leaves + "_nodeids", weights.size());
    const Shape targets = column(op, leaves + "_ids", weights.size());
    for (std::size_t i = 0; i < weights.size(); ++i) {
        forest.nodes[find(leafTrees[i], leafIds[i])].votes.push_back({targets[i], weights[i]});
    }
    return forest;
}

Values treeEnsembleRegressorOp(const OpCall& op) {
    const auto aggregate = op.choice<Reduction>(
        "aggregate_function",
        {{"SUM", Reduction::Sum}, {"AVERAGE", Reduction::Mean}, {"MIN", Reduction::Min}, {"MAX", Reduction::Max}});
    const Tensor scores =
        evaluateForest(forestByIds(op, "target"), featureRows(op), intAttribute(op, "n_targets", 1), aggregate);
    return {finished(op, plusOffsets(scores, op, "base_values"))};
}

Values treeEnsembleClassifierOp(const OpCall& op) {
    const std::int64_t classes = labelsOf(op).size();
    Tensor scores = evaluateForest(forestByIds(op, "class"), featureRows(op), classes, Reduction::Sum);
    scores = plusOffsets(scores, op, "base_values");
    const Shape voted = intsAttribute(op, "class_ids");
    // Exporters give a two-class model one score: a probability if no weight is negative, otherwise a margin.
    if (classes == 2 && !voted.empty() && std::count(voted.begin(), voted.end(), voted[0]) == std::ssize(voted)) {
        const std::vector<double> weights = reals(op, "class_weights");
        const bool probability =
            transformOf(op) == ScoreTransform::None && *std::min_element(weights.begin(), weights.end()) >= 0;
        scores = forBothClasses(unsqueeze(sliceAt(scores, 1, voted[0]), {1}), probability ? 1 : 0);
    }
    return classified(op, scores, scores);
}

// Branches come first among the nodes, then leaves.
Forest forestByPositions(const OpCall& op) {
    const Shape modes = toVector<std::int64_t>(op.attribute<Tensor>("nodes_modes"));
    const std::size_t count = modes.size();
    const std::vector<double> splits = toVector<double>(op.attribute<Tensor>("nodes_splits"));
    requireLength(splits.size(), std::int64_t(count), "nodes_splits");
    const std::vector<double> weights = toVector<double>(op.attribute<Tensor>("leaf_weights"));
    const auto children = [&](const std::string& side) {
        Shape positions = column(op, "nodes_" + side + "nodeids", count);
        const Shape isLeaf = column(op, "nodes_" + side + "leafs", count);
        for (std::size_t i = 0; i < count; ++i) {
            requireInRange(positions[i], 0, (isLeaf[i] != 0 ? std::ssize(weights) : std::ssize(modes)) - 1,
                           "a child's position");
            positions[i] += isLeaf[i] != 0 ? std::ssize(modes) : 0;
        }
        return positions;
    };
    const Shape whenTrue = children("true");
    const Shape whenFalse = children("false");
    const Shape features = column(op, "nodes_featureids", count);
    const Shape missing = missingGoesTrue(op, count);
    const std::vector<double> members =
        toVector<double>(op.attribute<Tensor>("membership_values", Tensor::zeros(DType::F64, {0})));
    auto member = members.begin();
    Forest forest{.roots = intsAttribute(op, "tree_roots")};
    for (std::size_t i = 0; i < count; ++i) {
        const NodeTest test = nodeTests[requireInRange(modes[i], 0, 6, "a node mode")].second;
        forest.nodes.push_back({test, features[i], splits[i], missing[i] != 0, whenTrue[i], whenFalse[i]});
        if (test == NodeTest::Member) {
            const auto end = std::find_if(member, members.end(), isNan<double>);
            forest.nodes.back().members.assign(member, end);
            member = end == members.end() ? end : end + 1;
        }
    }
    const Shape targets = column(op, "leaf_targetids", weights.size());
    for (std::size_t i = 0; i < weights.size(); ++i) {
        forest.nodes.push_back({.votes = {{targets[i], weights[i]}}});
    }
    return forest;
}

Values treeEnsembleOp(const OpCall& op) {
    constexpr Reduction aggregates[] = {Reduction::Mean, Reduction::Sum, Reduction::Min, Reduction::Max};
    const Reduction aggregate =
        aggregates[requireInRange(intAttribute(op, "aggregate_function", 1), 0, 3, "aggregate_function")];
    const auto transform =
        ScoreTransform(requireInRange(intAttribute(op, "post_transform", 0), 0, 4, "post_transform"));
    const Tensor scores =
        evaluateForest(forestByPositions(op), featureRows(op), intAttribute(op, "n_targets", 1), aggregate);
    return {convert(transformScores(scores, transform), floatInput(op, 0).dtype())};
}

constexpr OpEntry table[] = {
    {.domain = mlDomain,
     .name = "LinearClassifier",
     .run = linearClassifierOp,
     .reads = {1, "classlabels_ints classlabels_strings coefficients intercepts post_transform", "multi_class"}},
    {.domain = mlDomain,
     .name = "LinearRegressor",
     .run = linearRegressorOp,
     .reads = {1, "coefficients intercepts post_transform targets"}},
    {.domain = mlDomain,
     .name = "SVMClassifier",
     .run = svmClassifierOp,
     .reads = {1,
               "classlabels_ints classlabels_strings coefficients kernel_params kernel_type post_transform prob_a "
               "prob_b rho support_vectors vectors_per_class"}},
    {.domain = mlDomain,
     .name = "SVMRegressor",
     .run = svmRegressorOp,
     .reads = {1, "coefficients kernel_params kernel_type n_supports one_class post_transform rho support_vectors"}},
    {.domain = mlDomain,
     .name = "TreeEnsemble",
     .since = 5,
     .run = treeEnsembleOp,
     .reads = {1,
               "aggregate_function leaf_targetids leaf_weights membership_values n_targets nodes_falseleafs "
               "nodes_falsenodeids nodes_featureids nodes_missing_value_tracks_true nodes_modes nodes_splits "
               "nodes_trueleafs nodes_truenodeids post_transform tree_roots",
               "nodes_hitrates"}},
    {.domain = mlDomain,
     .name = "TreeEnsembleClassifier",
     .run = treeEnsembleClassifierOp,
     .reads = {1,
               "base_values base_values_as_tensor class_ids class_nodeids class_treeids class_weights "
               "class_weights_as_tensor classlabels_int64s classlabels_strings nodes_falsenodeids nodes_featureids "
               "nodes_missing_value_tracks_true nodes_modes nodes_nodeids nodes_treeids nodes_truenodeids nodes_values "
               "nodes_values_as_tensor post_transform",
               "nodes_hitrates nodes_hitrates_as_tensor"}},
    {.domain = mlDomain,
     .name = "TreeEnsembleRegressor",
     .run = treeEnsembleRegressorOp,
     .reads = {1,
               "aggregate_function base_values base_values_as_tensor n_targets nodes_falsenodeids nodes_featureids "
               "nodes_missing_value_tracks_true nodes_modes nodes_nodeids nodes_treeids nodes_truenodeids nodes_values "
               "nodes_values_as_tensor post_transform target_ids target_nodeids target_treeids target_weights "
               "target_weights_as_tensor",
               "nodes_hitrates nodes_hitrates_as_tensor"}},
};

}  // namespace

OpFamily mlModelOps() {
    return table;
}

}  // namespace graphstep::onnxops
