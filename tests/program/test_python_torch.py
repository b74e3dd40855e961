"""`to_torch`. scripts/test does not install PyTorch, so there this is skipped; .ci/run runs it apart."""

import importlib.util

import pytest
import ufmsweep
from mixed_table import GRIDS, assert_same_predictions, train

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")


@pytest.mark.parametrize("grid", GRIDS)
def test_the_module_predicts_as_the_program_does(lab, on_path, grid):
    import torch

    new, expected = train(lab, grid)
    model = ufmsweep.load_model(lab.folder / "out")
    module, inputs = model.to_torch(), torch.tensor(model.to_matrix(new), requires_grad=True)
    assert_same_predictions(module(inputs).detach(), expected)
    assert_same_predictions(module(inputs[0]).detach()[None], expected[:1])
    module(inputs).sum().backward()
    assert inputs.grad.isfinite().all() and inputs.grad[:, 0].any()


@pytest.mark.parametrize("grid", ["embedded", "ensemble"])
def test_its_script_does_too(lab, on_path, grid):
    import torch

    if not hasattr(torch.jit, "script"):
        pytest.skip("this PyTorch no longer has torch.jit.script")
    new, expected = train(lab, grid)
    model = ufmsweep.load_model(lab.folder / "out")
    script = torch.jit.script(model.to_torch())
    assert_same_predictions(script(torch.tensor(model.to_matrix(new))).detach(), expected)


@pytest.mark.parametrize("grid", ["embedded", "single"])
def test_pytorchs_own_export_to_onnx_is_right(lab, on_path, grid):
    import onnxruntime
    import torch

    new, expected = train(lab, grid)
    model = ufmsweep.load_model(lab.folder / "out")
    torch.onnx.export(model.to_torch(), (torch.tensor(model.to_matrix(new)),), lab.folder / "model.onnx")
    session = onnxruntime.InferenceSession(lab.folder / "model.onnx", providers=["CPUExecutionProvider"])
    assert_same_predictions(
        session.run(None, {session.get_inputs()[0].name: model.to_matrix(new)})[0], expected
    )


def test_pytorchs_export_takes_no_small_constant_for_zero(lab, on_path):
    import onnxruntime
    import torch

    x = 1e-9 * (1 + lab.x[:, :1])
    lab.write_table("table.csv", x, 1e-9 * lab.y[:, :1])
    lab.sweep(preprocessing="normalize", input_scaling="standardize")
    lab.run()
    model = ufmsweep.load_model(lab.folder / "out")
    torch.onnx.export(model.to_torch(), (torch.tensor(x),), lab.folder / "model.onnx")
    session = onnxruntime.InferenceSession(lab.folder / "model.onnx", providers=["CPUExecutionProvider"])
    assert_same_predictions(
        1e9 * session.run(None, {session.get_inputs()[0].name: x})[0], 1e9 * model.predict(x)
    )


def test_a_copy_of_the_weights_can_be_trained_on_in_float32(lab, on_path):
    import torch

    lab.sweep(folds=2, embedding="periodic", input_scaling="robust")
    lab.run()
    model = ufmsweep.load_model(lab.folder / "out")
    module, expected = model.to_torch(), model.predict(lab.x)
    assert isinstance(module.members[0].layers, torch.nn.Sequential)
    assert_same_predictions(model.to_torch().float()(torch.tensor(lab.x)).detach(), expected)

    def loss():
        return torch.nn.functional.mse_loss(module(torch.tensor(lab.x)), torch.tensor(lab.y))

    before = loss()
    before.backward()
    torch.optim.SGD(module.parameters(), lr=0.01).step()
    assert before.dtype == torch.float32 and loss() < before
    assert (model.predict(lab.x) == expected).all()
