#include "executors/kernels/predictors.h"

#include <limits>
#include <numbers>
#include <numeric>

#include "executors/kernels/elementwise.h"
#include "executors/kernels/matmul.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/normalization.h"
#include "executors/kernels/shapes.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

bool passes(const TreeNode& node, double value) {
    if (node.missingIsTrue && std::isnan(value)) {
        return true;
    }
    switch (node.test) {
        case NodeTest::LessOrEqual:
            return value <= node.threshold;
        case NodeTest::Less:
            return value < node.threshold;
        case NodeTest::GreaterOrEqual:
            return value >= node.threshold;
        case NodeTest::Greater:
            return value > node.threshold;
        case NodeTest::Equal:
            return value == node.threshold;
        case NodeTest::NotEqual:
            return value != node.threshold;
        default:
            return std::find(node.members.begin(), node.members.end(), value) != node.members.end();
    }
}

const TreeNode& leafFor(const Forest& forest, std::int64_t root, std::span<const double> row) {
    std::int64_t at = root;
    for (std::size_t depth = 0; depth <= forest.nodes.size(); ++depth) {
        const TreeNode& node =
            forest.nodes[requireInRange(at, 0, std::ssize(forest.nodes) - 1, "a tree node's position")];
        if (node.test == NodeTest::Leaf) {
            return node;
        }
        const double value = row[requireInRange(node.feature, 0, std::ssize(row) - 1, "a tree node's feature")];
        at = passes(node, value) ? node.whenTrue : node.whenFalse;
    }
    fail(ErrorKind::InvalidValue, "the tree with its root at position {} has a cycle", root);
}

// Calls fill(row, resultRow) for each row; the result starts as zeros.
Tensor mapRows(const Tensor& rows, std::int64_t width,
               const std::function<void(std::span<const double>, std::span<double>)>& fill) {
    requireRank(rows, 2, "the rows");
    Tensor result = Tensor::zeros(DType::F64, {rows.dim(0), width});
    parallelFor(width > 0 ? rows.dim(0) : 0, 64, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t row = begin; row < end; ++row) {
            fill(rows.data<double>().subspan(row * rows.dim(1), rows.dim(1)),
                 result.mutableData<double>().subspan(row * width, width));
        }
    });
    return result;
}

// The inverse of the normal distribution function, by bisection.
double probit(double p) {
    if (!(p > 0 && p < 1)) {
        return p == 0 || p == 1 ? (p - 0.5) * std::numeric_limits<double>::infinity()
                                : std::numeric_limits<double>::quiet_NaN();
    }
    double x = 0;
    for (int halvings = 0; halvings < 60; ++halvings) {
        const double miss = std::erfc(-x / std::numbers::sqrt2) / 2 - p;
        x -= miss == 0 ? 0 : std::copysign(std::ldexp(32, -halvings), miss);
    }
    return x;
}

std::vector<std::pair<std::int64_t, std::int64_t>> classPairs(std::int64_t classes) {
    requireInRange(classes, 2, 4096, "the number of classes");
    std::vector<std::pair<std::int64_t, std::int64_t>> pairs;
    for (std::int64_t i = 0; i < classes; ++i) {
        for (std::int64_t j = i + 1; j < classes; ++j) {
            pairs.emplace_back(i, j);
        }
    }
    return pairs;
}

// Minimises p'Qp over distributions p, a coordinate at a time. The stopping rule is LIBSVM's, whose results
// exporters expect.
void minimiseOverDistributions(const std::vector<double>& q, std::span<double> p) {
    const std::int64_t n = std::ssize(p);
    std::fill(p.begin(), p.end(), 1 / double(n));
    std::vector<double> qp(n);
    const auto refresh = [&] {
        for (std::int64_t i = 0; i < n; ++i) {
            qp[i] = std::inner_product(p.begin(), p.end(), q.begin() + i * n, 0.0);
        }
        return std::inner_product(p.begin(), p.end(), qp.begin(), 0.0);
    };
    for (int sweep = 0; sweep < 100; ++sweep) {
        const double value = refresh();
        if (std::all_of(qp.begin(), qp.end(), [&](double x) { return std::abs(x - value) < 0.005 / double(n); })) {
            return;
        }
        for (std::int64_t i = 0; i < n; ++i) {
            throwIfCancelled();
            const double current = refresh();
            const double change = (current - qp[i]) / q[i * n + i];
            p[i] += change;
            std::transform(p.begin(), p.end(), p.begin(), [&](double x) { return x / (1 + change); });
        }
    }
}

}  // namespace

Tensor evaluateForest(const Forest& forest, const Tensor& rows, std::int64_t targets, Reduction aggregate) {
    requireInRange(targets, 1, largestParameter, "the number of targets");
    const double share = aggregate == Reduction::Mean ? 1 / double(forest.roots.size()) : 1;
    const bool adds = aggregate == Reduction::Sum || aggregate == Reduction::Mean;
    return mapRows(rows, targets, [&](std::span<const double> row, std::span<double> scores) {
        std::vector<bool> voted(targets);
        for (const std::int64_t root : forest.roots) {
            for (const auto [target, weight] : leafFor(forest, root, row).votes) {
                double& score = scores[requireInRange(target, 0, targets - 1, "a leaf's target")];
                if (adds || !voted[target]) {
                    score += weight * share;
                } else {
                    score = aggregate == Reduction::Min ? smallerOf(score, weight) : largerOf(score, weight);
                }
                voted[target] = true;
            }
        }
    });
}

Tensor transformScores(const Tensor& scores, ScoreTransform transform) {
    switch (transform) {
        case ScoreTransform::Softmax:
            return softmax(scores, 1);
        case ScoreTransform::Logistic:
            return unary(Unary::Sigmoid, scores);
        case ScoreTransform::SoftmaxOfNonZero: {
            const Tensor zero = compare(Comparison::LessOrEqual, unary(Unary::Abs, scores), Tensor::scalar(1e-7));
            return select(zero, Tensor::scalar(0.0),
                          softmax(select(zero, Tensor::scalar(-std::numeric_limits<double>::infinity()), scores), 1));
        }
        case ScoreTransform::Probit:
            return mapRows(scores, scores.dim(1), [](std::span<const double> row, std::span<double> out) {
                std::transform(row.begin(), row.end(), out.begin(), probit);
            });
        default:
            return scores;
    }
}

Tensor similarity(const Tensor& rows, const Tensor& vectors, const SimilarityOptions& options) {
    Tensor products = matMul(rows, vectors, {.transposeB = true});
    switch (options.kind) {
        case Similarity::Polynomial:
            return binary(Binary::Power, unary(Unary::Affine, products, options.gamma, options.offset),
                          Tensor::scalar(options.degree));
        case Similarity::Radial: {
            const Tensor squares = add(reduce(Reduction::SumOfSquares, rows, {1}, true),
                                       reduce(Reduction::SumOfSquares, vectors, {1}, false));
            return unary(Unary::Exp, scaled(subtract(squares, scaled(products, 2)), -options.gamma));
        }
        case Similarity::Sigmoid:
            return unary(Unary::Tanh, unary(Unary::Affine, products, options.gamma, options.offset));
        default:
            return products;
    }
}

Tensor pairwiseDecisions(const Tensor& similarities, const Tensor& coefficients, const Shape& vectorsPerClass) {
    const std::int64_t classes = std::ssize(vectorsPerClass);
    const auto pairs = classPairs(classes);
    const std::vector<Tensor> weights =
        split(reshape(coefficients, {classes - 1, similarities.dim(1)}), 1, vectorsPerClass);
    // For each class, what its vectors add to its contest with each other class.
    std::vector<Tensor> shares = split(similarities, 1, vectorsPerClass);
    for (std::int64_t i = 0; i < classes; ++i) {
        shares[i] = matMul(shares[i], weights[i], {.transposeB = true});
    }
    std::vector<Tensor> decisions;
    for (const auto& [i, j] : pairs) {
        decisions.push_back(add(sliceAt(shares[i], 1, j - 1), sliceAt(shares[j], 1, i)));
    }
    return stack(decisions, 1);
}

Tensor pairwiseVotes(const Tensor& decisions, std::int64_t classes) {
    const auto pairs = classPairs(classes);
    requireLength(pairs.size(), decisions.dim(1), "the list of pairs");
    return mapRows(decisions, classes, [&](std::span<const double> row, std::span<double> votes) {
        for (std::size_t k = 0; k < pairs.size(); ++k) {
            ++votes[row[k] > 0 ? pairs[k].first : pairs[k].second];
        }
    });
}

Tensor coupleProbabilities(const Tensor& pairwise, std::int64_t classes) {
    const auto pairs = classPairs(classes);
    requireLength(pairs.size(), pairwise.dim(1), "the list of pairs");
    return mapRows(pairwise, classes, [&](std::span<const double> row, std::span<double> probabilities) {
        std::vector<double> q(classes * classes);
        for (std::size_t k = 0; k < pairs.size(); ++k) {
            const auto [i, j] = pairs[k];
            const double wins = std::clamp(row[k], 1e-7, 1 - 1e-7);
            q[i * classes + i] += (1 - wins) * (1 - wins);
            q[j * classes + j] += wins * wins;
            q[i * classes + j] = q[j * classes + i] = -wins * (1 - wins);
        }
        minimiseOverDistributions(q, probabilities);
    });
}

}  // namespace graphstep::kernels
