"""Check whole plans against driving rules, then watch one action at a time."""

from pathlib import Path

from askwhen.rules import check, load_rules

rules = load_rules(Path(__file__).parent / "rules" / "driving.toml")

# The first plan never mentions the light, and is still caught running it.
for plan in (
    "1. Wait until there is no pedestrian.\n2. Go straight.",
    "1. Wait until there is no pedestrian and the light is not red.\n2. Go straight.",
):
    print(check(rules, plan, goal="F forward"), end="\n\n---\n")

monitor = rules.monitor()
facts = {"red_light": True, "pedestrian": False}
print("go straight:", monitor.blocks(facts, "go straight"))
print("wait:", monitor.blocks(facts, "wait"))
monitor = monitor.after(facts, "wait")
print("wait on green:", monitor.blocks({"green_light": True, "pedestrian": False}, "wait"))
