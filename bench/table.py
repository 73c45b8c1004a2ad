"""The Markdown table that bench/run prints."""
from measure import Cost


def row(what: str, measured: str, beside: str = "", ratio: str = "", goal: str = "", met: bool | None = None) -> None:
    outcome = "" if met is None else "yes" if met else "**no**"
    print(f"| {what} | {measured} | {beside} | {ratio} | {goal} | {outcome} |", flush=True)


def not_measured(what: str, why: str) -> None:
    row(what, f"not measured: {why}")


def faster(what: str, cost: Cost, beside: str, baseline: Cost, goal: float) -> None:
    ratio = baseline.seconds / cost.seconds
    row(what, str(cost), f"{beside}: {baseline}", f"{ratio:.1f} times faster", f"{goal:g}", ratio >= goal)


def at_most(what: str, cost: Cost, beside: str, baseline: Cost, goal: float) -> None:
    ratio = cost.seconds / baseline.seconds
    row(what, str(cost), f"{beside}: {baseline}", f"{ratio:.2f} times", f"at most {goal:g}", ratio <= goal)
