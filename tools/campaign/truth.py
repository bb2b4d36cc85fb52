"""What a conversion costs in the terms of the model's task, and the verdict that follows from it.

    Task       Measure                                             Sound        Ruined
    classify   pictures that keep their top class                  90% and up   75% and down
    generate   positions that keep their likeliest next token      90% and up   75% and down
               ... and the rise of perplexity                      up to 10%    or 30% and up
    embed      mean cosine of the sentence embeddings              0.97 and up  0.90 and down
    detect     detections that both sides make (F1, at IoU 0.5)    90% and up   75% and down

A sound pair must match and a ruined one must diverge. Those between are reported but not scored. The rule was fixed
before graphstep saw any pair: do not move it to suit an answer.
"""

from typing import Literal

import numpy as np

from .runtimes import Tensors

Task = Literal["classify", "generate", "embed", "detect"]
Truth = dict[str, float]

SOUND_AGREEMENT, RUINED_AGREEMENT = 0.90, 0.75
SOUND_PERPLEXITY, RUINED_PERPLEXITY = 1.10, 1.30
SOUND_COSINE, RUINED_COSINE = 0.97, 0.90
CONFIDENT_FACE, SAME_FACE, OVERLAPPING_FACE = 0.7, 0.5, 0.3


def relative_error(a: np.ndarray, b: np.ndarray) -> float:
    a, b = a.astype(np.float64), b.astype(np.float64)
    return float(np.linalg.norm(a - b) / max(np.linalg.norm(a), np.finfo(np.float32).tiny))


def cosines(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(a, axis=-1) * np.linalg.norm(b, axis=-1)
    return (a * b).sum(-1) / np.maximum(lengths, np.finfo(np.float32).tiny)


def log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def perplexity(logits: np.ndarray, tokens: np.ndarray) -> float:
    return float(np.exp(-np.take_along_axis(log_softmax(logits[:, :-1]), tokens[:, 1:, None], -1).mean()))


def overlap(a: np.ndarray, b: np.ndarray) -> float:
    shared = np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0).prod()
    return float(shared / max((a[2:] - a[:2]).prod() + (b[2:] - b[:2]).prod() - shared, 1e-12))


def detections(rows: np.ndarray) -> list[np.ndarray]:
    """The boxes left by non-maximum suppression. A row is a box, then the scores of background and face."""
    kept: list[np.ndarray] = []
    for row in sorted(rows[rows[:, 5] > CONFIDENT_FACE], key=lambda row: -row[5]):
        if all(overlap(row[:4], box) < OVERLAPPING_FACE for box in kept):
            kept.append(row[:4])
    return kept


def measure(task: Task, inputs: Tensors, outputs_a: Tensors, outputs_b: Tensors) -> Truth:
    a, b = (
        np.concatenate([side[name] for name in sorted(outputs_a)], -1).astype(np.float64)
        for side in (outputs_a, outputs_b)
    )
    truth = {"relative_error": relative_error(a, b), "cosine": float(cosines(a.ravel(), b.ravel()))}
    if task in ("classify", "generate"):
        log_a, log_b = log_softmax(a), log_softmax(b)
        truth["top1_agreement"] = float((a.argmax(-1) == b.argmax(-1)).mean())
        truth["kl"] = float((np.exp(log_a) * (log_a - log_b)).sum(-1).mean())
    if task == "generate":
        truth["perplexity_a"], truth["perplexity_b"] = (perplexity(side, inputs["input_ids"]) for side in (a, b))
    if task == "embed":
        truth["mean_cosine"], truth["worst_cosine"] = float(cosines(a, b).mean()), float(cosines(a, b).min())
    if task == "detect":
        boxes_a, boxes_b = detections(a[0]), detections(b[0])
        shared = sum(any(overlap(box, other) >= SAME_FACE for other in boxes_b) for box in boxes_a)
        truth["detections_a"], truth["detections_b"] = len(boxes_a), len(boxes_b)
        truth["detection_agreement"] = 2 * shared / (len(boxes_a) + len(boxes_b))
    return truth


def expected_verdict(task: Task, truth: Truth) -> str:
    if not np.isfinite(truth["relative_error"]):
        return "diverge"
    if task == "embed":
        is_sound, is_ruined = truth["mean_cosine"] >= SOUND_COSINE, truth["mean_cosine"] <= RUINED_COSINE
    else:
        agreement = truth["detection_agreement" if task == "detect" else "top1_agreement"]
        rise = truth["perplexity_b"] / truth["perplexity_a"] if task == "generate" else 1
        is_sound = agreement >= SOUND_AGREEMENT and rise <= SOUND_PERPLEXITY
        is_ruined = agreement <= RUINED_AGREEMENT or rise >= RUINED_PERPLEXITY
    return "match" if is_sound else "diverge" if is_ruined else "any"
