"""The results, models and tuning of the program ufmsweep, which is looked for on the PATH."""

from typing import TYPE_CHECKING

from ._model import Model, load_model
from ._program import ProgramError
from ._results import Results, load

__all__ = ["Model", "ProgramError", "Results", "load", "load_model"]

if TYPE_CHECKING:
    from ._regressor import Regressor as Regressor
else:

    def __getattr__(name: str) -> type:
        """Regressor is imported on first use, since only it needs scikit-learn."""
        if name != "Regressor":
            raise AttributeError(f"module 'ufmsweep' has no attribute '{name}'")
        from ._regressor import Regressor

        return Regressor
