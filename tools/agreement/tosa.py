"""Measures how often graphstep agrees with the TOSA reference model, on cases from that model's own generator.

`./dev measure tosa` runs it with `tosa-tools` from PyPI. Cases and verdicts are kept under build/, and a later run
repeats only the cases that disagreed, unless --all is given.
"""

import argparse
import json
import logging
import random
import re
import shutil
import subprocess
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import tosa_tools
from tosa_tools.generator import tosa_verif_build_tests
from tosa_tools.generator.tosa_test_gen import TosaTestGen

from checkout import PROGRAM, ROOT

PACKAGE = Path(list(tosa_tools.__path__)[0])
FLOATS = {
    "FP32": np.float32,
    "FP16": np.float16,
    "BF16": ml_dtypes.bfloat16,
    "FP8E4M3": ml_dtypes.float8_e4m3fn,
    "FP8E5M2": ml_dtypes.float8_e5m2,
}
MICROSCALING = re.compile("block_scaled|bs32|mxi|f6e|f4e|fp6|fp4|e8m0", re.IGNORECASE)
# These add many terms, so their error goes with the largest result rather than with each.
ACCUMULATING = re.compile("CONV|MATMUL|AVG_POOL|FFT|REDUCE_SUM|RESIZE")
# These only choose, move or round values, or are one correctly rounded operation.
EXACT = re.compile("MAX|MIN|CLAMP|CAST|CONCAT|PAD|RESHAPE|REVERSE|SLICE|TILE|TRANSPOSE$|GATHER|SCATTER|SELECT|CONST")
ULPS = 4


def choose(tests: list[Any], count: int) -> list[Any]:
    """Up to `count` small cases for each mix of types and data, or for each kind of fault."""
    groups = defaultdict(list)
    for test in tests:
        details = test.argsDict
        if MICROSCALING.search(test.name()):
            key = "microscaling"
        elif test.errorName:
            key = test.errorName
        else:
            varied = ("dg_type", "acc_type", "out_type", "output_dtype", "mode", "nan_mode", "rounding_mode")
            key = str([test.dtypeList, *(details.get(name) for name in varied)])
        groups[key].append(test)
    chosen = []
    for key, group in groups.items():
        small = sorted(group, key=lambda test: sum(np.prod(shape) for shape in test.shapeList))[: len(group) // 2 + 1]
        chosen += random.Random(key).sample(small, min(count, len(small)))
    return chosen


def sample(tests: list[Any], count: int) -> list[Any]:
    """`count` of the cases that choose() gives, without those that graphstep is known not to match."""
    tests = [test for test in tests if not MICROSCALING.search(test.name()) and "inexact" not in test.name().lower()]
    chosen = choose(tests, 1)
    return random.Random(0).sample(chosen, min(count, len(chosen)))


def generate(folder: Path, pattern: str, count: int, quick: bool) -> None:
    library = PACKAGE / "tosa_reference_model/libtosa_reference_generate_lib.so"
    options = tosa_verif_build_tests.parseArgs(
        ["-o", str(folder), "--tensor-dim-range", "1,9", "--generate-lib-path", str(library)]
        + ["--fp-values-range=-2.0,2.0", "--max-resize-output-dim", "40", "--max-conv-padding", "1"]
    )
    logging.disable(logging.WARNING)
    generator = TosaTestGen(options, tosa_verif_build_tests._get_tosa_version(options.tosa_version_str))
    for operator in generator.TOSA_OP_LIST:
        stamp = folder / f"{operator}.generated"
        if stamp.exists() or not re.search(pattern, operator):
            continue
        for kind in ("positive", "negative"):
            tests = generator.genOpTestList(
                operator, shapeFilter=options.target_shapes, rankFilter=None, dtypeFilter=None, testType=kind
            )
            for test in sample(tests, 3 if kind == "positive" else 1) if quick else choose(tests, count):
                try:
                    generator.serializeTest(test)
                except Exception as error:
                    print(f"the generator failed on {test.name()}: {error}")
        stamp.touch()


def run(*command: Any) -> subprocess.CompletedProcess[str]:
    # With gdb on its path, the reference model spends a second on a backtrace for each invalid graph.
    return subprocess.run(
        [str(part) for part in command], capture_output=True, text=True, errors="replace", env={"PATH": ""}
    )


def reference_verdict(desc: Path) -> str:
    """Runs the reference model once. Its outputs stay in the case's folder."""
    record = desc.with_name("reference.txt")
    if not record.exists():
        done = run(PACKAGE / "bin/tosa_reference_model", "--test_desc", desc, "--tosa_level", "NONE")
        record.write_text({0: "valid", 1: "unpredictable", 2: "invalid"}.get(done.returncode, "crashed"))
    return record.read_text()


def difference(got: np.ndarray, want: np.ndarray, type_name: str, operator: str) -> str:
    if got.shape != want.shape:
        return f"shape: {got.shape}, not {want.shape}"
    if type_name not in FLOATS:
        # An unsigned result has a signed type, so only the bits count.
        wrong = got != (want.view(got.dtype) if want.dtype.itemsize == got.dtype.itemsize else want)
        return f"integer values: {wrong.sum()} of {wrong.size}" if wrong.any() else ""
    info = ml_dtypes.finfo(FLOATS[type_name])
    want = (want if want.dtype.kind == "f" and want.dtype.itemsize > 1 else want.view(info.dtype)).astype(np.float64)
    got = got.astype(np.float64)
    finite = np.isfinite(want)
    scale = np.abs(want[finite]).max(initial=0) if ACCUMULATING.search(operator) else np.abs(want)
    with np.errstate(invalid="ignore"):
        allowed = 0 if EXACT.search(operator) else ULPS * float(info.eps) * scale + float(info.smallest_normal)
        wrong = ~((got == want) | (np.isnan(got) & np.isnan(want)) | (finite & (np.abs(got - want) <= allowed)))
    if not wrong.any():
        return ""
    kind = "float values" if (finite & np.isfinite(got))[wrong].all() else "NaN or infinity"
    return f"{kind}: {wrong.sum()} of {wrong.size}, such as {got[wrong][0]} for {want[wrong][0]}"


def disagreement(desc: Path) -> str:
    """Empty if graphstep agrees with the reference model; otherwise "cause: details"."""
    case = json.loads(desc.read_text())
    outputs = desc.with_name("graphstep.npz")
    checked = run(PROGRAM, "check", desc)
    ran = checked if checked.returncode else run(PROGRAM, "run", desc, "--save-outputs", outputs)
    said = " ".join(line for line in (ran.stdout + ran.stderr).splitlines() if "test expects" not in line)[:300]
    if ran.returncode not in (0, 1, 2):
        return f"crash: {said}"
    if ran.returncode == 2:
        return f"unsupported: {said}"
    if reference_verdict(desc) == "invalid":
        return "" if ran.returncode else "invalid graph accepted: " + str(case.get("expected_failure_desc"))
    if ran.returncode:
        return f"valid graph refused: {said}"
    details = case["test_details"]
    with np.load(outputs) as got:
        for name, file, type_name in zip(case["ofm_name"], case["ofm_file"], details["output_types"], strict=True):
            if found := difference(got[name], np.load(desc.with_name(file)), type_name, details["operator"]):
                return found
    return ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="where the cases are kept")
    parser.add_argument("--quick", action="store_true", help="a few cases for each operator, which must all agree")
    parser.add_argument("--only", default="", help="a regular expression for operator names, in lower case")
    parser.add_argument("--cases", type=int, default=2, help="for each operator and type, and each kind of fault")
    parser.add_argument("--all", action="store_true", help="also repeat the cases that agreed")
    parser.add_argument("--regenerate", action="store_true", help="throw away the cases first")
    arguments = parser.parse_args()
    arguments.folder = arguments.folder or ROOT / ("build/tosa-sample" if arguments.quick else "build/tosa-agreement")
    if arguments.regenerate:
        for stale in arguments.folder.glob("*.generated"):
            stale.unlink()
        for desc in list(arguments.folder.glob("*/*/desc.json")):
            shutil.rmtree(desc.parent)
    arguments.folder.mkdir(parents=True, exist_ok=True)
    generate(arguments.folder, arguments.only, arguments.cases, arguments.quick)

    totals: Counter[str] = Counter()
    agreed: Counter[str] = Counter()
    causes: dict[str, Counter[str]] = defaultdict(Counter)
    for desc in sorted(arguments.folder.glob("*/*/desc.json")):
        operator = desc.parent.parent.name
        if not re.search(arguments.only, operator):
            continue
        verdict = reference_verdict(desc)
        totals[verdict] += 1
        if verdict not in ("valid", "invalid"):
            continue
        record = desc.with_name("disagreement.txt")
        if arguments.all or arguments.quick or not record.exists() or record.read_text():
            record.write_text(disagreement(desc))
        if found := record.read_text():
            print(f"{desc.parent.name}: {found}")
            causes[found.split(":")[0]]["microscaling" if MICROSCALING.search(desc.parent.name) else operator] += 1
        else:
            agreed[verdict] += 1

    print()
    for cause, operators in sorted(causes.items()):
        print(f"{cause} ({operators.total()}): " + ", ".join(f"{name} {n}" for name, n in operators.items()))
    for verdict, total in sorted(totals.items()):
        print(f"{verdict}: {agreed[verdict]} of {total} agree" if verdict in agreed else f"{verdict}: {total}")
    share = agreed.total() / max(1, totals["valid"] + totals["invalid"])
    print(f"agreement: {share:.1%}")
    raise SystemExit(share < (1 if arguments.quick else 0.95))


if __name__ == "__main__":
    main()
