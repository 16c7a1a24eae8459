"""The names of the files in a training run's folder, which evaluation and analysis also read."""

from twelve.support.folders import manifest_name

RUN_FILE = manifest_name("run")
SEEDS_FILE = manifest_name("seeds")  # It is in the parent folder of a config's runs, one per seed.
METRICS_FILE = "metrics.jsonl"
CHECKPOINT_FILE = "resume.safetensors"
RESULTS_FILE = "results.json"  # A run is finished once it has this file.

RUN_VERSION = 1  # The version of these files' formats.
# These config keys say only on what hardware a run trains and how often it saves. They may change
# when it is resumed, and runs that differ only in them count as having the same config.
PLACE_KEYS = ("device", "threads", "checkpoint_seconds")
