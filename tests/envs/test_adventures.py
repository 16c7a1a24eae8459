"""Each Adventure, against the rulebook's list."""

import pytest
from helpers import legal, play, start, view

PRINTED = {
    "Battle Centaurs": (1, "bow"),
    "Argonauts & Golden Fleece": (2, "journey companion"),
    "Fight Giants": (1, "strength"),
    "Battle Sons of Poseidon": (2, "strength gift"),
    "Archery Contest": (1, "bow"),
    "Rescue Prometheus": (2, "bow strength"),
    "Sack Troy": (2, "sword companion"),
    "Wood Spirits Steal Weapon": (1, "club"),
    "Abduct Princess": (1, "strength"),
    "Tasks of Eurystheus": (1, "agreement"),
    "Madness of Hera": (1, "companion"),
    "Accept Servitude": (1, "agreement"),
    "Slay King Amyntor": (1, "sword"),
    "Learn Music from Linus": (1, "wits"),
    "Rescue Heroine": (1, "reflexes"),
    "Battle Son of Ares": (2, "sword gift"),
    "Revenge Killings": (1, "sword"),
    "Slay Sea Monster": (1, "poison"),
    "Marriage": (1, "agreement"),
    "Atonement": (1, "agreement"),
    "Children of Hercules": (1, "companion"),
    "Scalding Hot Sea": (1, "gift"),
    "Slay Robber Giant": (1, "track"),
    "Harvest Contest": (1, "strength"),
    "Boxing Match": (1, "wrestle"),
    "Nymphs Steal Lover": (1, "companion"),
    "Found City of Tarentum": (1, "agreement"),
    "Found Scythia": (2, "track agreement"),
    "Kill Thief": (1, "wrestle"),
    "Ambush Generals": (1, "companion"),
    "Fight Death": (1, "wrestle"),
    "Travel to the Underworld": (2, "journey wits"),
    "Shield of Hercules": (1, "gift"),
    "Pillars of Hercules": (2, "strength water"),
    "Crush Huge Crabs": (1, "strength"),
    "Old Man of the Sea": (2, "wrestle strength"),
    "Nereids": (1, "agreement"),
    "Hundred Headed Dragon": (2, "poison bow"),
    "Fates": (1, "journey"),
    "Furies": (1, "journey"),
    "Charon & the River Styx": (1, "wits"),
    "Visit Hades": (1, "agreement"),
}


@pytest.mark.parametrize("title", PRINTED)
def test_an_adventure_takes_its_needs_and_pays_its_points(title):
    points, needs = PRINTED[title][0], PRINTED[title][1].split()
    table = {"phase": "adventure", "spaces": ["mediterranean"], "adventure_deck": [title]}
    env = start("labors", hands=[needs], **table)
    assert view(env)["adventure"] == {"name": title, "points": points, "needs": needs}
    seen = view(play(env, "adventure"))
    assert (seen["points"][0], seen["hand"], seen["discard"]) == (points, [], needs)
    for lacking in needs:
        short = start("labors", hands=[[kind for kind in needs if kind != lacking]], **table)
        assert "adventure" not in legal(short)
