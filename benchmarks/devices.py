"""The same work on two threads of the CPU and on a GPU: the seconds, and whether the results agree.

With --random, each model has its real architecture and random weights, so a folder that holds only
its configuration and tokenizer will do. Needs the extras `local` and `vision`.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path
from random import Random

import numpy as np
import torch
import transformers
from rows import show

from askwhen.confidence import calibrated_math
from askwhen.confidence.respondents import open_respondent
from askwhen.loop.prompt_template import PromptTemplate
from askwhen.models.local import LocalModel, Prompt
from askwhen.models.vision.network import VisionNetwork
from askwhen.models.vision.training import Trainee
from askwhen.models.vision.writing import Writer
from askwhen.rules import load_rules
from askwhen.tasks import generate

RULES = Path(__file__).parents[1] / "examples" / "rules" / "driving.toml"


def with_random_weights(name, network, tokenizer, folder):
    torch.manual_seed(0)
    network.from_config(transformers.AutoConfig.from_pretrained(name)).save_pretrained(folder)
    tokenizer.from_pretrained(name).save_pretrained(folder)
    return str(folder)


def scoring(name, dtype):
    model, rows = LocalModel(name, dtype=dtype), generate("kitchen", 33)
    prompts, options = [Prompt(text=r.instruction) for r in rows], [r.options for r in rows]
    model.likelihoods(prompts[:1], options[:1])
    return lambda: np.concatenate(model.likelihoods(prompts[1:], options[1:]))


def answering(name, dtype):
    model = open_respondent(f"hf:{name}", system="", shots=[], max_tokens=8, dtype=dtype)
    questions = [problem.question for problem in calibrated_math("add-subtract", 193)]
    model.attempt(questions[:1])
    return lambda: np.array([one.log_probabilities[0] for one in model.attempt(questions[1:])])


def refining(name, dtype):
    template, network = PromptTemplate.of(load_rules(RULES), 3), VisionNetwork(name, tile=256)
    images = np.random.default_rng(0).integers(0, 256, (25, 140, 224, 3), np.uint8)
    first, *prompts = [template.prompt("Go on.", image) for image in images]
    trainee, grammar = Trainee(network, seed=0), template.grammar.next
    Writer(network, [first])

    def work():
        plans = Writer(network, prompts).write(
            [(n, grammar) for n in range(24)], Random(0), epsilon=1
        )
        with tempfile.TemporaryDirectory() as folder:
            settings = {"epochs": 1, "learning_rate": 2e-3, "rng": Random(0)}
            lessons = list(zip(prompts, plans, strict=True))
            trainee.train(lessons, grammar, Path(folder, "adapter"), **settings)

    return work


def compare(title, job, name, other_device, dtypes):
    results = []
    for device, dtype in [("cpu", "float32"), *((other_device, dtype) for dtype in dtypes)]:
        os.environ["ASKWHEN_DEVICE"] = device
        work = job(name, dtype)
        start = time.perf_counter()
        values = work()
        torch.get_device_module(device).synchronize()
        results.append((time.perf_counter() - start, values))
    (slow, reference), *others = results
    for dtype, (seconds, values) in zip(dtypes, others, strict=True):
        show(
            "devices",
            (0, 0),
            work=title,
            device=torch.cuda.get_device_name() if other_device == "cuda" else other_device,
            dtype=dtype,
            cpu_s=slow,
            gpu_s=seconds,
            times_as_fast=slow / seconds,
            largest_gap=None if values is None else f"{np.abs(values - reference).max():.1e}",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--language", default="HuggingFaceTB/SmolLM2-360M")
    parser.add_argument("--vision", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    parser.add_argument("--device", default="cuda", choices=["cuda", "mps", "cpu"])
    parser.add_argument("--random", action="store_true")
    args = parser.parse_args()
    torch.set_num_threads(2)
    with tempfile.TemporaryDirectory() as temporary:
        language, vision = args.language, args.vision
        if args.random:
            kinds = transformers.AutoModelForCausalLM, transformers.AutoTokenizer
            language = with_random_weights(language, *kinds, Path(temporary, "language"))
            kinds = transformers.AutoModelForImageTextToText, transformers.AutoProcessor
            vision = with_random_weights(vision, *kinds, Path(temporary, "vision"))
        compare(
            "Score 32 kitchen requests", scoring, language, args.device, ["float32", "bfloat16"]
        )
        compare("Answer 192 questions", answering, language, args.device, ["float32", "bfloat16"])
        compare("Sample and train on 24 scenes", refining, vision, args.device, ["float32"])
