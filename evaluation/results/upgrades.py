"""Reads the matches, tournaments and datasets that older releases stored.

A manifest is the JSON file that describes such a folder. An agent's identity is a digest of its
code and weights, which shows on resuming whether the agent has changed.
"""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

from twelve.agents.neural.policy import NeuralAgent
from twelve.agents.specs.spec import AgentSpec
from twelve.support.errors import TwelveError

# The first version of each format whose Parquet files say in their metadata which games they hold.
_FIRST_WITH_PROVENANCE = {"twelve-match": 3, "twelve-tournament": 3, "twelve-dataset": 2}
_IDENTITY_OF_0_3_0 = re.compile("[0-9a-f]{8}-[0-9a-f]{8}-[0-9a-f]{8}")


def upgrade_manifest(manifest: dict[str, Any]) -> dict[str, Any]:
    """Return the manifest of a match, tournament or dataset in today's form."""
    if manifest["version"] >= _FIRST_WITH_PROVENANCE[manifest["format"]]:
        return manifest
    upgraded = {key: value for key, value in manifest.items() if key != "probes"}
    upgraded["has_files_without_provenance"] = True
    if manifest["format"] == "twelve-tournament":
        upgraded.setdefault("numbered", manifest["agents"])
        upgraded.setdefault("identities", {})
        upgraded.setdefault("trained_at", {})
    return upgraded


def was_checked_by_its_release(identity: str | None) -> bool:
    """Return whether an older identity has the form that release 0.3.0 gave a user's agent.

    Work with such an identity is resumed without `--same-agents`, the flag by which a user confirms
    that the agents are unchanged, because the release that stored it did not require the flag.
    """
    return _IDENTITY_OF_0_3_0.search(identity or "") is not None


def check_first_weights(
    manifest: Mapping[str, Any], key: str, spec: AgentSpec, source: object
) -> None:
    """Check an agent against a tournament of 0.1.0, which stored only a digest of its weights.

    `key` is the agent's key in the manifest, and `source` is the folder that the error names.
    """
    stored = manifest.get("weights", {}).get(key)
    if stored is None or key in manifest["identities"]:
        return
    weights = spec.agent.weights if isinstance(spec.agent, NeuralAgent) else {}
    content = b"".join(weights[name].tobytes() for name in sorted(weights))
    if hashlib.sha256(content).hexdigest()[:16] != stored:
        raise TwelveError(f"the weights of {spec.name!r} differ from those in {source}")
