# The Python side of tests and linting. It stands apart because ONNX Runtime needs its own protobuf.
name: graphstep-tests
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - onnx=1.22
  - onnxruntime=1.26.*=*cpu*
  - numpy=2.4
  - jsonschema=4
  - sympy # For ONNX Runtime's quantiser.
  - pytest
  - ruff
  - mypy
  - hatchling>=1.27
  - graphviz
  - time
