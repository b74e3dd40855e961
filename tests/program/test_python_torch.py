"""`to_torch`. scripts/test does not install PyTorch, so this is skipped unless it is there."""

import importlib.util

import pytest
import ufmsweep
from numpy.testing import assert_allclose

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")


@pytest.mark.parametrize("activation", ["relu", "silu", "gelu", "tanh"])
@pytest.mark.parametrize("task", ["multi", "single"])
def test_the_module_computes_the_same_and_can_be_trained_on(lab, on_path, activation, task):
    import torch

    scaling = {"preprocessing": "normalize" if task == "single" else "whiten", "input_scaling": "standardize"}
    lab.sweep(activation=activation, task=task, folds=2, target_scale=2, **scaling)
    lab.run()
    model = ufmsweep.load(lab.folder / "out").best_model()
    module, expected = model.to_torch(), model.predict(lab.x)
    for inputs in (torch.tensor(lab.x), torch.tensor(lab.x).double()):
        assert_allclose(module(inputs).detach(), expected, atol=1e-5)

    def loss():
        return (module(torch.tensor(lab.x)) - torch.tensor(lab.y)).square().mean()

    before = loss()
    before.backward()
    torch.optim.SGD(module.parameters(), lr=0.01).step()
    assert loss() < before
    assert (model.predict(lab.x) == expected).all()
