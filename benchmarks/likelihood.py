"""Scoring a row's options after a shared prompt, beside lm-evaluation-harness and transformers.

Needs `pip install lm-eval`. Run: python benchmarks/likelihood.py EXAMPLES.jsonl
Weights are loaded and used once before any timing. Times are seconds of CPU.
"""

import argparse
import copy
import time
from importlib.metadata import version

import numpy as np
import torch
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
from rows import show
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

import askwhen
from askwhen.models.local import LocalModel, Prompt

REPO = "HuggingFaceTB/SmolLM2-135M-Instruct"
SYSTEM = "You choose a robot's next action, so that it does what the person wants."
END_OF_TURN = "<|im_end|>"
OPTIONS = 24
LATER_ROWS = 5


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples")
    parser.add_argument("--model", default=REPO, help="one whose turns end in " + END_OF_TURN)
    parser.add_argument("--shots", type=int, default=7)
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[1, 4, OPTIONS])
    args = parser.parse_args()
    rows = [row for row in askwhen.read_examples(args.examples) if len(row.options) == OPTIONS]
    shots = tuple((question(row), row.acceptable[0]) for row in rows[: args.shots])
    rows = rows[args.shots : args.shots + LATER_ROWS + 1]
    prompts = [Prompt(text=question(row), system=SYSTEM, shots=shots) for row in rows]
    tokenizer = AutoTokenizer.from_pretrained(args.model)
    network = AutoModelForCausalLM.from_pretrained(args.model, dtype=torch.float32)
    texts = [
        (chat_text(tokenizer, prompt), [option + END_OF_TURN for option in row.options])
        for prompt, row in zip(prompts, rows, strict=True)
    ]

    model = LocalModel(args.model, device="cpu")
    model.likelihoods([Prompt(text="Hello", system="Nothing is shared.")], [["Hello"]])
    ours = [timed(model.likelihoods, [p], [r.options]) for p, r in zip(prompts, rows, strict=True)]
    cached = CachedPrompt(network, tokenizer)
    cached.scores("Hello", [" there, you"])
    plain = [timed(cached.scores, *text) for text in texts]

    harnesses = {n: HFLM(network, tokenizer=tokenizer, batch_size=n) for n in args.batch_sizes}
    peers = {n: timed(harness_scores, harness, *texts[0]) for n, harness in harnesses.items()}
    best = min(peers, key=lambda size: peers[size][0])
    # The harness keeps nothing between questions, so it reads only the one of our median time.
    middle = 1 + np.argsort([seconds for seconds, _ in ours[1:]])[LATER_ROWS // 2]
    peer_later, _ = timed(harness_scores, harnesses[best], *texts[middle])
    # The harness moves a context's last newline into the continuation, and so scores it too.
    (newline,) = harness_scores(harnesses[best], texts[0][0].rstrip(), ["\n"])

    def report(method, first, scores, later=None):
        show(
            "speed",
            method=method,
            tokens=len(tokenizer.encode(texts[0][0])),
            first_s=first,
            first_speed=peers[best][0] / first,
            later_s=later,
            later_speed=later and peer_later / later,
            largest_gap=f"{np.abs(np.subtract(scores, ours[0][1])).max():.0e}",
        )

    for size, (seconds, scores) in peers.items():
        name = f"lm-evaluation-harness {version('lm_eval')}, batch of {size}"
        report(name, seconds, np.subtract(scores, newline), peer_later if size == best else None)
    for name, runs in (("transformers, with the prompt cached", plain), ("askwhen", ours)):
        report(name, *runs[0], np.median([seconds for seconds, _ in runs[1:]]))


def question(row):
    return f"Scene: {row.context}\nRequest: {row.instruction}"


def chat_text(tokenizer, prompt):
    turns = [("system", prompt.system)]
    for user, assistant in prompt.shots:
        turns += [("user", user), ("assistant", assistant)]
    messages = [{"role": role, "content": text} for role, text in [*turns, ("user", prompt.text)]]
    return tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)


def timed(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    return time.process_time() - start, result


class CachedPrompt:
    """What a careful user writes: the prompt is read once, and the replies follow in one batch.

    The keys and values of the tokens that a prompt shares with the last one are kept.
    """

    def __init__(self, network, tokenizer):
        self.network, self.encode = network, tokenizer.encode
        self.cache, self.known = DynamicCache(), []

    @torch.inference_mode()
    def scores(self, context, replies):
        tokens = self.encode(context)
        pairs = zip(self.known, tokens[:-1], strict=False)
        shared = int(np.cumprod([old == new for old, new in pairs]).sum())
        if shared < len(self.known):
            self.cache.crop(shared - len(self.known))
        unread = torch.tensor([tokens[shared:]])
        last = self.network(unread, past_key_values=self.cache, logits_to_keep=1).logits
        self.known = tokens

        batch = copy.deepcopy(self.cache)
        batch.batch_repeat_interleave(len(replies))
        ends = [torch.tensor(self.encode(context + reply)[len(tokens) :]) for reply in replies]
        padded = pad_sequence([end[:-1] for end in ends], batch_first=True)
        logits = self.network(padded, past_key_values=batch).logits
        return [
            torch.cat([last[0], row]).log_softmax(-1).gather(1, end[:, None]).sum().item()
            for row, end in zip(logits, ends, strict=True)
        ]


def harness_scores(harness, context, replies):
    requests = [Instance("loglikelihood", {}, (context, reply), 0) for reply in replies]
    return [score for score, _ in harness.loglikelihood(requests, disable_tqdm=True)]


if __name__ == "__main__":
    main()
