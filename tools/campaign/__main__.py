"""Measures how often `graphstep diff` is right, on pretrained models converted by real tools and on faults planted in
them. ONNX Runtime and OpenVINO establish the truth. What is made is kept, so a second run only diffs. GRAPHSTEP names
the program. Exits with 1 on a false match, a false alarm, or under 98% of faults blamed on the right node.
"""

import argparse
import itertools
import json
import logging
import shlex
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

from .conversions import CONVERSIONS, Conversion
from .faults import Fault, make_faults, write_fault
from .kinds import KINDS
from .models import Model, models
from .pairs import Pair, describe, make_pair
from .probing import ProbeScore, default_exports
from .scoring import PROGRAM, Report, Score, command


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev measure campaign", description=__doc__)
    parser.add_argument("work", type=Path, help="a folder outside the project for what is made, some 7 GB")
    parser.add_argument("--ultraface", type=Path, metavar="FILE", help="version-RFB-320.onnx; needed on the first run")
    parser.add_argument("--seed", type=int, default=0, help="picks the faults")
    part = parser.add_mutually_exclusive_group()
    part.add_argument("--pairs", action="store_true", help="only the pairs")
    part.add_argument("--faults", action="store_true", help="only the faults")
    parser.add_argument("--only", action="append", metavar="TEXT", help="only cases whose name holds TEXT; may repeat")
    parser.add_argument("--no-inputs", action="store_true", help="give the diff no inputs, so that it has to probe")
    parser.add_argument("--save-reports", action="store_true", help="keep each JSON report beside its case")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--list", action="store_true", help="make the cases and list them, without running the diff")
    action.add_argument("--write", metavar="FAULT", help="write that fault's model and print the command that diffs it")
    arguments = parser.parse_args()
    arguments.work = arguments.work.resolve()
    if arguments.write:
        arguments.only, arguments.faults, arguments.pairs = [arguments.write], True, False
    return arguments


def chosen(texts: list[str] | None, all_models: list[Model]) -> Iterator[tuple[Model, Conversion]]:
    """The pairs whose name, or whose faults' names, may hold one of the texts."""
    for model, conversion in itertools.product(all_models, CONVERSIONS):
        name = f"{model.name}-{conversion.name}"
        if model.name in conversion.models.split() and any(
            text.startswith(f"{name}-") or any(text in part for part in (name, *KINDS)) for text in texts or [""]
        ):
            yield model, conversion


def cases(arguments: argparse.Namespace) -> Iterator[tuple[Pair, Fault | None]]:
    def is_named(name: str) -> bool:
        return any(text in name for text in arguments.only or [""])

    all_models = models(arguments.work, arguments.ultraface)
    if arguments.no_inputs and not arguments.faults and is_named("smollm2-optimum"):
        yield default_exports(all_models[-1]), None
    for model, conversion in chosen(arguments.only, all_models):
        pair = make_pair(model, conversion)
        if not arguments.faults and is_named(pair.name) and (pair.expected == "match" or not arguments.no_inputs):
            yield pair, None
        if not arguments.pairs:
            faults = make_faults(model, pair, conversion.is_quantised, arguments.seed)
            yield from ((pair, fault) for fault in faults if is_named(fault.name))


def judge(arguments: argparse.Namespace, score: Score | ProbeScore, pair: Pair, fault: Fault | None) -> None:
    report: Report
    if fault:
        with tempfile.TemporaryDirectory(dir=arguments.work) as folder:
            report = score.judge_fault(pair, fault, write_fault(pair, fault, Path(folder)))
        path = arguments.work / "faults" / f"seed-{arguments.seed}" / f"{fault.name}.report.json"
    else:
        report = score.judge_pair(pair)
        path = Path(pair.b).with_name("report.json")
    if arguments.save_reports:
        path.write_text(json.dumps(report, indent=1))


def main() -> int:
    arguments, count = parse_arguments(), 0
    score = ProbeScore() if arguments.no_inputs else Score()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    if not (arguments.list or arguments.write or Path(PROGRAM).is_file()):
        raise FileNotFoundError(f"There is no {PROGRAM}: run ./dev build, or set GRAPHSTEP")
    for pair, fault in cases(arguments):
        count += 1
        if arguments.write and fault:
            b = write_fault(pair, fault, arguments.work / "written" / f"seed-{arguments.seed}" / fault.name)
            print(f"# To blame: {', '.join(fault.blamed)}\n{shlex.join(command(pair.a, b, '--inputs', fault.inputs))}")
        elif arguments.list and fault:
            print(f"{fault.name}: {fault.layer_error:.2g} off at {fault.blamed[-1]}, rounding {fault.rounding:.2g}")
        elif arguments.list:
            print(f"{pair.name}: {describe(pair)}")
        else:
            judge(arguments, score, pair, fault)
    if count == 0:
        print(f"No case is named like {' or '.join(arguments.only)}: --list shows the names", file=sys.stderr)
        return 2
    if arguments.list or arguments.write:
        return 0
    print(score.summary())
    return 0 if score.meets_goal() else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except FileNotFoundError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
