"""A scripted Brothers agent that reads the game by name, and keeps a memory between decisions.

Its Favorites are the brothers whom it secretly wants to survive. Run it from this folder:

    twelve evaluate brothers rule_bot:Avenger greedy
"""

from collections import Counter

import twelve


class Avenger(twelve.Agent):
    """Saves its Favorites, and attacks the other brothers, first those whom opponents have saved.

    When a card lets it pick an opponent, it picks the one who has attacked its Favorites most.
    """

    game = "brothers"

    def choose(self, decisions):
        return [self.choose_one(decisions, i) for i in range(len(decisions))]

    def choose_one(self, decisions, i):
        """Return the legal action with the highest rating in decision `i`."""
        view = decisions.view(i)
        favorites = view["favorites"]
        grudges = update_grudges(decisions.memory[i], decisions.events(i), favorites)

        def rating(action):
            verb, _, name = decisions.setup.game.action_names[action].partition(":")
            match verb:
                case "kill" if name in favorites:
                    return -1
                case "kill":
                    opponents_saves = view["saves"][1:]  # Lists by seat start with our own.
                    return 1 + sum(saves[name] for saves in opponents_saves)
                case "save":
                    return 1 if view["target"] in favorites else -1
                case "fooled_again":  # This card cancels an opponent's Save.
                    return -1 if view["target"] in favorites else 1
                case "opponent":  # Actions count seats from our left, and events from player_0.
                    seat = (decisions.seat[i] + int(name)) % decisions.setup.players
                    return grudges[seat]
                case "discard":
                    return -1 if name == "save" else view["hand"].count(name)
                case "dismiss" | "revive":
                    return 1 if name in favorites else 0
                case "event":
                    return 0.5
            return 0

        return max(decisions.action_mask[i].nonzero()[0], key=rating)


def update_grudges(memory, events, favorites):
    """Return how often each seat has attacked our Favorites, reading only the new events."""
    grudges = memory.setdefault("grudges", Counter())
    for event in events[memory.get("events_read", 0) :]:
        if event["event"] == "attack" and event["subjects"][0] in favorites:
            grudges[event["seat"]] += 1
    memory["events_read"] = len(events)
    return grudges
