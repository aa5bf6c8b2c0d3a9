"""A language model whose beliefs a test writes down."""

import math
import re
import uuid


class Scripted:
    """Believes in each option as much as `beliefs` says, or else 0.001, and logs its prompts."""

    remote = False

    def __init__(self, beliefs=None, *, reply="", first_letter_bias=1.0):
        self.fingerprint = uuid.uuid4().hex
        self.beliefs = beliefs or {}
        self.reply = reply
        self.first_letter_bias = first_letter_bias
        self.prompts = []

    def first_tokens(self, prompts, words):
        self.prompts += prompts
        rows = []
        for prompt in prompts:
            weights = {
                letter: self._belief(text) for letter, text in options_of(prompt.text).items()
            }
            weights["A"] *= self.first_letter_bias
            rows.append([weights.get(word, 0) / sum(weights.values()) for word in words])
        return rows

    def likelihoods(self, prompts, replies):
        self.prompts += prompts
        return [[math.log(self._belief(text)) - 900 for text in texts] for texts in replies]

    def generate(self, prompts, *, max_tokens, temperature=0.0, samples=1, seed=0):
        self.prompts += prompts
        return [[self.reply] * samples for _ in prompts]

    def save(self, folder):
        return {}

    def _belief(self, option):
        return self.beliefs.get(option, 0.001)


class Learner(Scripted):
    """Records the lessons of each adaptation."""

    def __init__(self, *arguments, **settings):
        super().__init__(*arguments, **settings)
        self.courses = []

    def adapt(self, lessons, settings):
        self.courses.append(list(lessons))
        self.settings = settings
        self.adapted = Scripted(self.beliefs)
        return self.adapted


def options_of(text):
    return dict(re.findall(r"^([A-Z])\) (.*)$", text, re.MULTILINE))
