"""Only core/platform may speak to the system."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCES = [
    path
    for folder in ("core", "executors", "viewers", "app")
    for path in sorted((ROOT / folder).rglob("*"))
    if path.suffix in (".cpp", ".h") and not path.is_relative_to(ROOT / "core/platform")
]

# Standard C++ headers have no suffix, so any other header must be a library's. This lists what is allowed, which
# catches the system headers that nobody thought of.
LIBRARY_HEADER = re.compile(
    r"(absl|editline|flatbuffers|google|onnx|re2|tbb)/.*|.*\.hpp|(gvc|immintrin|jerror|jpeglib|onnxruntime_c_api|png|xxhash|zip)\.h"
)
# What the system adds to the standard headers.
EXTENSION = re.compile(
    r"<csignal>|\"/(proc|dev|sys)/|\b(environ|ssize_t|__polynomial|__gnu_cxx)\b"
    r"|(?<![\w.>])((un)?setenv|putenv|mk[do]?s?temp|fdopen|fileno|popen|strsignal|(new|use)locale|realpath|\w+time_r)\("
)


def lines() -> list[tuple[str, str]]:
    assert SOURCES
    return [
        (f"{path.relative_to(ROOT)}:{number}", line)
        for path in SOURCES
        for number, line in enumerate(path.read_text().splitlines(), 1)
    ]


def test_system_headers_stay_in_platform() -> None:
    headers = [(place, found[1]) for place, line in lines() if (found := re.match(r"#\s*include <(.*\..*)>", line))]
    assert [(place, header) for place, header in headers if not LIBRARY_HEADER.fullmatch(header)] == []


def test_extensions_of_standard_headers_stay_in_platform() -> None:
    assert [(place, line) for place, line in lines() if EXTENSION.search(line)] == []
