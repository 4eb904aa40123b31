"""Runs in the peers' environment: aeon's MultiRocket-Hydra on one thread.

python classification_aeon.py RESULT.json FOLDER...
"""

import json
import sys
import time
from pathlib import Path

from aeon.classification.convolution_based import MultiRocketHydraClassifier
from aeon.datasets import load_from_ts_file


def measure(folder: Path) -> dict[str, float]:
    train, test = (load_from_ts_file(str(folder / f"{folder.name}_{part}.ts")) for part in ("TRAIN", "TEST"))
    started = time.process_time()
    accuracy = MultiRocketHydraClassifier(n_jobs=1, random_state=0).fit(*train).score(*test)
    return {"accuracy": accuracy, "cpu_seconds": time.process_time() - started}


if __name__ == "__main__":
    result, *folders = map(Path, sys.argv[1:])
    measure(min(folders, key=lambda folder: sum(file.stat().st_size for file in folder.iterdir())))  # numba compiles
    result.write_text(json.dumps({folder.name: measure(folder) for folder in folders}))
