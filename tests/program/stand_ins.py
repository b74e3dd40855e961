"""Scripts that stand in for Slurm's commands, where a real cluster would add nothing."""

import os


def stand_in(lab, **commands):
    """Each command is shell text. Returns the environment that finds them."""
    for name, text in commands.items():
        (lab.folder / lab.write(f"bin/{name}", f"#!/bin/sh\n{text}\n")).chmod(0o755)
    return {"PATH": f"{lab.folder}/bin:{os.environ['PATH']}"}
