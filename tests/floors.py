"""Prints the oldest version that pyproject.toml allows of each dependency, for `make floors`."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = [each for name, each in project["optional-dependencies"].items() if name != "dev"]
for requirement in (each for group in (project["dependencies"], *extras) for each in group):
    floor = re.match(r"([\w.-]+)>=([\d.]+)", requirement)
    print(f"{floor[1]}=={floor[2]}" if floor else requirement)
