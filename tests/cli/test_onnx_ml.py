"""The ai.onnx.ml operators, in the forms that skl2onnx and XGBoost export."""

import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator
from onnx_nodes import Random, check_against_onnxruntime, node, run_graphstep

r = Random()
f, f32 = r.floats, np.float32
X = f(12, 3)
WITH_GAPS = np.where(f(12, 3) > 1, f32("nan"), X)
TREES = {
    "nodes_treeids": [0, 0, 0, 1, 1, 1, 1, 1],
    "nodes_nodeids": [0, 1, 2, 0, 1, 2, 3, 4],
    "nodes_featureids": [0, 0, 0, 1, 2, 0, 0, 0],
    "nodes_modes": ["BRANCH_LEQ", "LEAF", "LEAF", "BRANCH_LT", "BRANCH_GT", "LEAF", "LEAF", "LEAF"],
    "nodes_values": [0.1, 0.0, 0.0, 0.4, -0.2, 0.0, 0.0, 0.0],
    "nodes_truenodeids": [1, 0, 0, 1, 3, 0, 0, 0],
    "nodes_falsenodeids": [2, 0, 0, 2, 4, 0, 0, 0],
    "nodes_missing_value_tracks_true": [1, 0, 0, 0, 1, 0, 0, 0],
}
MARGINS = [0.7, -0.9, 0.3, -0.4, 1.1]
SHARES = [0.45, 0.1, 0.3, 0.02, 0.5]


def numbers(count):
    return f(count).tolist()


def leaves(prefix, targets, weights):
    columns = {"treeids": [0, 0, 1, 1, 1], "nodeids": [1, 2, 2, 3, 4], "ids": targets, "weights": weights}
    return TREES | {f"{prefix}_{name}": values for name, values in columns.items()}


def forest(targets, weights, **attributes):
    return node("ml.TreeEnsembleClassifier", WITH_GAPS, outputs=2, **leaves("class", targets, weights), **attributes)


def svc(sizes, kernel, probabilities=False):
    classes, pairs = len(sizes), len(sizes) * (len(sizes) - 1) // 2
    return node(
        "ml.SVMClassifier",
        X,
        outputs=2,
        classlabels_ints=list(range(5, 5 + classes)),
        vectors_per_class=sizes,
        support_vectors=numbers(3 * sum(sizes)),
        coefficients=numbers((classes - 1) * sum(sizes)),
        rho=numbers(pairs),
        kernel_type=kernel,
        kernel_params=[0.3, 0.5, 3.0],
        **({"prob_a": numbers(pairs), "prob_b": numbers(pairs)} if probabilities else {}),
    )


CASES = [
    forest([0] * 5, MARGINS, classlabels_int64s=[0, 1], post_transform="LOGISTIC", base_values=[0.1]),
    forest([0] * 5, MARGINS, classlabels_int64s=[0, 1], post_transform="LOGISTIC"),
    forest([0, 1, 2, 1, 0], MARGINS, classlabels_int64s=[3, 4, 5], post_transform="SOFTMAX", base_values=[0.5] * 3),
    *(
        node(
            "ml.TreeEnsembleRegressor",
            WITH_GAPS,
            n_targets=1,
            aggregate_function=aggregate,
            base_values=[2.0],
            **leaves("target", [0, 0, 0, 0, 0], MARGINS),
        )
        for aggregate in ("SUM", "AVERAGE", "MIN", "MAX")
    ),
    *(
        node(
            "ml.LinearClassifier",
            X,
            outputs=2,
            coefficients=numbers(9),
            intercepts=numbers(3),
            classlabels_strings=["a", "b", "c"],
            post_transform=transform,
        )
        for transform in ("NONE", "LOGISTIC", "SOFTMAX", "SOFTMAX_ZERO")
    ),
    node("ml.LinearRegressor", X, coefficients=numbers(6), intercepts=numbers(2), targets=2),
    # ONNX Runtime approximates the inverse error function to about three digits.
    node("ml.LinearRegressor", X, coefficients=[0.05] * 3, intercepts=[0.5], post_transform="PROBIT", atol=2e-3),
    node("ml.TreeEnsembleRegressor", X, n_targets=2, **leaves("target", [0, 1, 0, 1, 0], MARGINS)),
    svc([2, 3], "RBF"),
    svc([2, 3], "SIGMOID", probabilities=True),
    svc([2, 1, 3], "POLY"),
    svc([2, 1, 3, 2], "RBF", probabilities=True),
    node("ml.SVMRegressor", X, coefficients=numbers(3), rho=[0.2], kernel_params=[0.0] * 3),
    *(
        node(
            "ml.SVMRegressor",
            X,
            n_supports=4,
            support_vectors=numbers(12),
            coefficients=numbers(4),
            rho=[0.2],
            kernel_type="RBF",
            kernel_params=[0.3, 0.0, 0.0],
            one_class=one_class,
        )
        for one_class in (0, 1)
    ),
    node("ml.Imputer", WITH_GAPS, imputed_value_floats=numbers(3), replaced_value_float=float("nan")),
    node("ml.Imputer", r.integers(0, 3, 4, 3), imputed_value_int64s=[9], replaced_value_int64=1),
    node("ml.Scaler", X, offset=numbers(3), scale=numbers(3)),
    *(node("ml.Normalizer", np.vstack([X, np.zeros((1, 3), f32)]), norm=norm) for norm in ("MAX", "L1", "L2")),
    node("ml.OneHotEncoder", [["b"], ["z"], ["a"]], cats_strings=["a", "b"]),
    node("ml.OneHotEncoder", f32([[2], [7]]), cats_int64s=[7, 1, 2]),
    node("ml.LabelEncoder", f32([1, "nan", 5]), keys_floats=[1.0, 2.0], values_strings=["x", "y"]),
    node("ml.CategoryMapper", [3, 4], cats_int64s=[4, 5], cats_strings=["x", "y"], default_string="?"),
    node("ml.FeatureVectorizer", f(2, 3), f(2, 2), inputdimensions=[2, 4]),
    node("ml.ArrayFeatureExtractor", f(5), [[4], [0]]),
]


@pytest.mark.parametrize("case", CASES)
def test_agrees_with_onnxruntime(case, tmp_path):
    check_against_onnxruntime(case, tmp_path)


@pytest.mark.parametrize("case", [forest([0] * 5, SHARES, classlabels_int64s=[0, 1])])
def test_two_class_forest_gives_probabilities(case, tmp_path):
    """ONNX Runtime 1.26 reads these shares as margins, so ONNX's own evaluator is the oracle."""
    for got, want in zip(run_graphstep(case, tmp_path), ReferenceEvaluator(case.model()).run(None, {}), strict=True):
        np.testing.assert_allclose(got, want, 1e-5)
