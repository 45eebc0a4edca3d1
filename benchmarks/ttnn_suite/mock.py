"""The mock cluster's answers."""

from pathlib import Path

from oracle import Oracle


class Mock(Oracle):
    def __init__(self, python, cluster, folder):
        command = [python, Path(__file__).with_name("worker.py"), Path(cluster).resolve()]
        super().__init__(command, "ttnn", folder)
