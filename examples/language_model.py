"""A language model that plays from the rules and the situation in words. It needs `transformers`.

From this folder: twelve evaluate brothers language_model:Reader random --games 8 --set brothers=3
"""

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import twelve


class Reader(twelve.Agent):
    """Scores each legal choice as the answer, so it can never name an illegal one."""

    def __init__(self, model="google/flan-t5-small"):
        self.tokenizer = AutoTokenizer.from_pretrained(model)
        self.model = AutoModelForSeq2SeqLM.from_pretrained(model).eval()

    def choose(self, decisions):
        probabilities = torch.zeros(decisions.action_mask.shape)
        for i in range(len(decisions)):
            choices = decisions.choices(i)
            prompt = f"{decisions.rules}\n\n{decisions.text(i)}\nWhich action is best?"
            probabilities[i, list(choices)] = self.scores(prompt, [*choices.values()]).softmax(0)
        return twelve.Choice(decisions.sample(probabilities), probabilities)

    @torch.no_grad()
    def scores(self, prompt, answers):
        """The mean log-probability of each answer's tokens."""
        tokens = self.tokenizer(prompt, return_tensors="pt", verbose=False)
        read = self.model.get_encoder()(**tokens).last_hidden_state.expand(len(answers), -1, -1)
        labels = self.tokenizer(answers, return_tensors="pt", padding=True)
        logits = self.model(encoder_outputs=(read,), labels=labels.input_ids).logits
        likelihoods = logits.log_softmax(-1).gather(2, labels.input_ids[..., None])[..., 0]
        return (likelihoods * labels.attention_mask).sum(1) / labels.attention_mask.sum(1)
