"""What the alarm and the audits mean, and what to do about them."""

from collections.abc import Iterator, Mapping
from typing import Any

from askwhen.core.plural import out_of
from askwhen.gate.gate import Gate
from askwhen.gate.promise import percent
from askwhen.record.retrain.standing import is_refuted
from askwhen.serve.watch import Watch

# So few audits that were left may be chance.
_FEW = 3


def alarm_of(watch: Watch, audit_rate: float) -> dict[str, str]:
    if watch.alarm_time is not None:
        failed = watch.counted - watch.succeeded
        what = f"{out_of(failed, watch.counted, 'audit', 'has', 'have')} failed"
        if not failed:
            what = "No audit has failed, but the gate is less sure of the right answers"
        return {
            "state": "ringing",
            "says": f"The tasks have changed since the calibration. {what}. The gate asks at "
            "every step until it is retrained.",
        }
    if not watch.gate.calibrated:
        says = "There is no promise to watch until the gate is calibrated."
        return {"state": "not watching", "says": says}
    if not audit_rate:
        says = "No task is audited, so no change can be noticed. Serve with --audit-rate above 0."
        return {"state": "not watching", "says": says}
    says = "The audits show no change since the calibration."
    if watch.gate.remembers:
        says += " As the gate has memory, only each person's first audit counts."
    return {"state": "quiet", "says": says}


def advice_on(audits: Mapping[str, Any], gate: Gate) -> list[dict[str, str]]:
    return [{"topic": topic, "says": says} for topic, says in _advice(audits, gate)]


def _advice(audits: Mapping[str, Any], gate: Gate) -> Iterator[tuple[str, str]]:
    target = gate.promise.target
    if audits["counted"] and audits["success"] < target:
        seen = f"{audits['success']:.0%} of audits kept the promise of {percent(target)}"
        if is_refuted(gate, audits["succeeded"], audits["counted"]):
            yield (
                "shortfall",
                f"Only {seen}, which is more than chance explains. The calibration rows were "
                "unlike these tasks, or unlucky. Check that operators pick the first right "
                "option. `askwhen retrain` then calibrates on these audits.",
            )
        elif gate.promise.stakes:
            yield (
                "shortfall",
                f"{audits['success']:.0%} of audits succeeded. Each skill has its own promise, and "
                "their failures add up. To see each, export the audits and run `askwhen evaluate`.",
            )
        else:
            yield (
                "shortfall",
                f"So far {seen}. With so few audits that may be chance, so keep serving; a "
                "higher --audit-rate tells sooner.",
            )
    if audits["stalled"] >= max(_FEW, audits["finished"] / 10):
        yield (
            "unended",
            f"{audits['stalled']:,} audits were never ended, so they count for neither the alarm "
            "nor a retrain. Have the robot end each episode: leave the block of "
            "`client.episode()`, or post to /v1/episodes/NAME/end.",
        )
    if audits["incomplete"] >= max(_FEW, audits["finished"] / 10):
        yield (
            "incomplete",
            f"{audits['incomplete']:,} audits expired or were given up. If they were the hard "
            "ones, the rest flatter the gate. Answer audits first, or give a longer --expire.",
        )
