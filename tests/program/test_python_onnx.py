"""`to_onnx`, run in onnxruntime."""

import json

import onnx
import onnxruntime
import pytest
import ufmsweep
from mixed_table import GRIDS, assert_same_predictions, train


@pytest.mark.parametrize("grid", GRIDS)
def test_the_graph_predicts_as_the_program_does(lab, on_path, grid):
    new, expected = train(lab, grid)
    model, path = ufmsweep.load_model(lab.folder / "out"), lab.folder / "model.onnx"
    model.to_onnx(path)
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    for rows in (slice(None), slice(1)):
        (predicted,) = session.run(["outputs"], {"inputs": model.to_matrix(new[rows])})
        assert_same_predictions(predicted, expected[rows])
    described = {key: json.loads(text) for key, text in session.get_modelmeta().custom_metadata_map.items()}
    assert described == {"input_names": list(new), "target_names": list(expected), "levels": model.levels}
