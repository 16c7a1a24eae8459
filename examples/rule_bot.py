"""A Brothers bot that reads its view and the history, and remembers who has crossed it.

From this folder: twelve evaluate brothers rule_bot:Avenger greedy
"""

from collections import Counter

import twelve


class Avenger(twelve.Agent):
    """Guards its Favorites and attacks strangers, above all those whom others have saved."""

    game = "brothers"

    def choose(self, decisions):
        return [self.choose_one(decisions, i) for i in range(len(decisions))]

    def choose_one(self, decisions, i):
        view, events, memory = decisions.view(i), decisions.events(i), decisions.memory[i]
        grudges = memory.setdefault("grudges", Counter())
        for event in events[memory.get("read", 0) :]:  # only what is new
            if event["event"] == "attack" and event["subjects"][0] in view["favorites"]:
                grudges[event["seat"]] += 1
        memory["read"] = len(events)

        def rating(action):
            verb, _, name = decisions.setup.game.action_names[action].partition(":")
            match verb:
                case "kill" if name in view["favorites"]:
                    return -1
                case "kill":
                    return 1 + sum(saves[name] for saves in view["saves"][1:])
                case "save":
                    return 1 if view["target"] in view["favorites"] else -1
                case "fooled_again":
                    return -1 if view["target"] in view["favorites"] else 1
                case "opponent":  # actions count seats from the left, and events from player_0
                    return grudges[(decisions.seat[i] + int(name)) % decisions.setup.players]
                case "discard":
                    return -1 if name == "save" else view["hand"].count(name)
                case "dismiss" | "revive":
                    return name in view["favorites"]
            return 0.5 * (verb == "event")

        return max(decisions.action_mask[i].nonzero()[0], key=rating)
