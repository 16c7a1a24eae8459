"""The names of the files in a run's folder, which training writes and others read."""

RUN_FILE = "run.json"
SEEDS_FILE = "seeds.json"  # in the folder above the runs of several seeds
METRICS_FILE = "metrics.jsonl"
CHECKPOINT_FILE = "resume.safetensors"
RESULTS_FILE = "results.json"  # a run is finished once it has this
