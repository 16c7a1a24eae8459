"""The names of the files in a run's folder, which training writes and others read."""

from twelve.support.folders import manifest_name

RUN_FILE = manifest_name("run")
SEEDS_FILE = manifest_name("seeds")  # in the folder above the runs of several seeds
METRICS_FILE = "metrics.jsonl"
CHECKPOINT_FILE = "resume.safetensors"
RESULTS_FILE = "results.json"  # a run is finished once it has this

RUN_VERSION = 1
# These config keys say only where and how safely a run goes, and are no part of its meaning.
PLACE_KEYS = ("device", "threads", "checkpoint_seconds")
