"""The simplest kind of agent: a function from an observation and its mask to an action.

Run it from this folder:

    twelve evaluate labors own_agent:act greedy
"""

import twelve

ACTION_NAMES = twelve.env("labors").action_names


def act(observation, action_mask):
    """Score points with a Labor or an Adventure if possible, or take the first legal action."""
    legal = action_mask.nonzero()[0]
    for action in legal:
        if ACTION_NAMES[action].startswith(("labor", "adventure")):
            return action
    return legal[0]
