#pragma once

#include "executors/kernels/reduce.h"

/// Tree ensembles and support-vector machines. Every tensor is F64 with a row for each sample.
namespace graphstep::kernels {

enum class NodeTest { Leaf, LessOrEqual, Less, GreaterOrEqual, Greater, Equal, NotEqual, Member };

struct TreeNode {
    struct Vote {
        std::int64_t target;
        double weight;
    };

    NodeTest test = NodeTest::Leaf;
    std::int64_t feature = 0;
    double threshold = 0;
    bool missingIsTrue = false;  ///< Whether NaN passes the test.
    std::int64_t whenTrue = 0;   ///< Positions in Forest::nodes.
    std::int64_t whenFalse = 0;
    std::vector<double> members;
    std::vector<Vote> votes;
};

struct Forest {
    std::vector<TreeNode> nodes;
    Shape roots;
};

/// [rows, targets]: the Sum, Min or Max of the votes that each row reaches, or their Mean over the trees.
/// A target that gets no vote scores 0.
[[nodiscard]] Tensor evaluateForest(const Forest& forest, const Tensor& rows, std::int64_t targets,
                                    Reduction aggregate);

enum class ScoreTransform { None, Softmax, Logistic, SoftmaxOfNonZero, Probit };
[[nodiscard]] Tensor transformScores(const Tensor& scores, ScoreTransform transform);

enum class Similarity {
    Linear,      ///< x.v
    Polynomial,  ///< (gamma * x.v + offset) ^ degree
    Radial,      ///< exp(-gamma * |x - v|^2)
    Sigmoid,     ///< tanh(gamma * x.v + offset)
};

struct SimilarityOptions {
    Similarity kind = Similarity::Linear;
    double gamma = 0;
    double offset = 0;
    double degree = 0;
};

/// [rows, vectors].
[[nodiscard]] Tensor similarity(const Tensor& rows, const Tensor& vectors, const SimilarityOptions& options);

// One-against-one classification has a column for each pair of classes: (0, 1), (0, 2), ... (1, 2), ...

/// Support vectors come class by class, and `coefficients` holds [classes - 1, vectors] in any shape.
[[nodiscard]] Tensor pairwiseDecisions(const Tensor& similarities, const Tensor& coefficients,
                                       const Shape& vectorsPerClass);
/// [rows, classes]. A positive decision is a vote for the first of its pair, any other for the second.
[[nodiscard]] Tensor pairwiseVotes(const Tensor& decisions, std::int64_t classes);
/// [rows, classes], from the probability that the first of each pair beats the second (Wu, Lin and Weng's second
/// method).
[[nodiscard]] Tensor coupleProbabilities(const Tensor& pairwise, std::int64_t classes);

}  // namespace graphstep::kernels
