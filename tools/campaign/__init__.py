"""Measures how often `graphstep diff` is right, on pretrained models converted by real tools."""

import os
import sys

# Set before any converter is imported: none reports its usage, and each job keeps to one thread.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
os.environ.update(NNCF_CI="1", ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")
