"""The peer of a traced run: ONNX Runtime with every tensor exposed. Usage: summarise_tensors.py MODEL INPUTS THREADS"""

import json
import sys
import zlib

import numpy as np
import onnx
import onnxruntime

model = onnx.load(sys.argv[1])
known = {output.name for output in model.graph.output}
for name in [name for node in model.graph.node for name in node.output if name and name not in known]:
    model.graph.output.add(name=name)
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
options.intra_op_num_threads = int(sys.argv[3])
session = onnxruntime.InferenceSession(model.SerializeToString(), options)
for output, array in zip(session.get_outputs(), session.run(None, dict(np.load(sys.argv[2]))), strict=True):
    figures = [float(figure(array)) for figure in (np.min, np.max, np.mean, np.std)] if array.size else []
    print(json.dumps([output.name, array.shape, figures, int(np.isnan(array).sum()), zlib.crc32(array.tobytes())]))
