"""An agent of your own. From this folder: twelve evaluate labors own_agent:act greedy"""

import twelve

NAMES = twelve.env("labors").action_names


def act(observation, action_mask):
    legal = action_mask.nonzero()[0]
    return max(legal, key=lambda action: NAMES[action].startswith(("labor", "adventure")))
