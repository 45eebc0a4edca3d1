"""The tables that ship in each package's `data` folder."""

import pkgutil


def read_data(package: str | None, name: str) -> str:
    data = pkgutil.get_data(package or "", f"data/{name}")
    assert data is not None, f"{package} has no loader for data"
    return data.decode()


def read_rows(package: str | None, name: str) -> list[list[str]]:
    """Of a file with tabs between its columns, less its comments."""
    lines = read_data(package, name).splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]
