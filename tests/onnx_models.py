"""Writing small models in ONNX's text syntax, and running them in onnxruntime."""

import io

import onnx
import onnx.parser
import onnxruntime


def parsed(text, opset=21):
    header = f'<ir_version: 10, opset_import: ["": {opset}, "own": 1]>'
    return onnx.parser.parse_model(header + text)


def model(text, opset=21):
    return parsed(text, opset).SerializeToString()


def saved(graph):
    """The graph's file, which ONNX's checker has passed."""
    file = io.BytesIO()
    graph.save(file)
    onnx.checker.check_model(file.getvalue(), full_check=True)
    return file.getvalue()


def run_in_onnxruntime(data, feeds, optimized=False):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    if not optimized:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(data, options)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, feeds), strict=True))
