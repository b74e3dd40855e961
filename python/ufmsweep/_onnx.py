"""A model as an ONNX graph, recorded while _compute.py runs on a stand-in for its matrix."""

import json
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ._compute import features_of, weighted_sum
from ._file import ModelFile

try:
    from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper
except ImportError as error:
    raise ImportError("to_onnx needs: python -m pip install onnx") from error

OPERATOR_SET, IR_VERSION = 17, 8  # of 2022, so that older runtimes take the file
INPUT, OUTPUT = "inputs", "outputs"
OPERATORS = {
    np.add: "Add",
    np.subtract: "Sub",
    np.multiply: "Mul",
    np.divide: "Div",
    np.negative: "Neg",
    np.absolute: "Abs",
    np.minimum: "Min",
    np.maximum: "Max",
    np.matmul: "MatMul",
    np.sqrt: "Sqrt",
    np.exp: "Exp",
    np.sin: "Sin",
    np.cos: "Cos",
    np.tanh: "Tanh",
    np.equal: "Equal",
    np.isnan: "IsNaN",
}


class Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def name_of(self, operand: Any, dtype: Any) -> str:
        """A constant takes the given type."""
        if isinstance(operand, Traced):
            return operand.name
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(operand, dtype), name))
        return name

    def add(self, operator: str, inputs: list[str], dtype: Any, **attributes: Any) -> "Traced":
        name = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return Traced(self, name, dtype)


class Traced(NDArrayOperatorsMixin):
    """Stands for an array. What NumPy would do to it becomes a node of the graph."""

    def __init__(self, graph: Graph, name: str, dtype: Any) -> None:
        self.graph, self.name, self.dtype = graph, name, np.dtype(dtype)

    def astype(self, dtype: Any) -> "Traced":
        if self.dtype == dtype:
            return self
        return self.graph.add("Cast", [self.name], dtype, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def __array_ufunc__(self, function: Any, method: str, /, *operands: Any, **options: Any) -> "Traced":
        inputs = [self.graph.name_of(operand, self.dtype) for operand in operands]
        return self.graph.add(
            OPERATORS[function], inputs, bool if function in (np.equal, np.isnan) else self.dtype
        )

    def __array_function__(self, function: Any, types: Any, operands: Any, options: Any) -> "Traced":
        graph = self.graph
        if function is np.take:
            return graph.add(
                "Gather", [self.name, graph.name_of(operands[1], np.int64)], self.dtype, **options
            )
        if function is np.where:
            dtype = operands[2].dtype
            return graph.add("Where", list(map(graph.name_of, operands, (bool, dtype, dtype))), dtype)
        return NotImplemented


def make_onnx(file: ModelFile, description: dict[str, Any]) -> ModelProto:
    """Each entry of the description becomes metadata, as JSON."""
    graph = Graph()
    matrix: Any = Traced(graph, INPUT, np.float64)
    result: Any = weighted_sum(features_of(matrix, file.schema.features), file.members, np.float32)
    graph.nodes.append(helper.make_node("Identity", [result.name], [OUTPUT]))
    inputs, outputs = (
        [helper.make_tensor_value_info(name, TensorProto.DOUBLE, ["rows", len(columns)])]
        for name, columns in ((INPUT, file.schema.inputs), (OUTPUT, file.schema.targets))
    )
    model = helper.make_model(
        helper.make_graph(graph.nodes, "ufmsweep", inputs, outputs, graph.constants),
        producer_name="ufmsweep",
        opset_imports=[helper.make_opsetid("", OPERATOR_SET)],
        ir_version=IR_VERSION,
    )
    helper.set_model_props(model, {key: json.dumps(value) for key, value in description.items()})
    return model
