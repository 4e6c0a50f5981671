"""An evaluation's result as a table and as a plot."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from palate.common.errors import InvalidInputError
from palate_vision.extras import require_extra

_RANKER_LABELS = {
    "random": "random",
    "survey_only": "survey only",
    "crowd_only": "the crowd, no quiz",
    "paper": "LE+EE",
    "paper_with_crowd": "LE+EE with the crowd",
    "paper_on_photos": "LE+EE, photos alone",
    "le_rs": "LE+RS",
    "op_ee": "OP+EE",
    "op_rs": "OP+RS",
    "perceptron": "OP",
    "palate": "Palate",
    "palate_with_crowd": "Palate with the crowd",
}
_PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def format_report(result: dict[str, Any]) -> Iterator[str]:
    """Yield the lines of a table of acceptance for each scenario and ranker."""
    yield f"Share of the top ten that {result['people']:,} {result['method']} people like."
    for name, scenario in result["scenarios"].items():
        screens = "".join(f"{count:7}" for count in result["screens"])
        accuracy = scenario.get("accuracy", {})
        heading = f"\n{name}\n  {'after screens':22}{screens}   95% interval"
        if accuracy:
            heading += "   top v bottom 1% at 5, 10, 15"
        yield heading
        for ranker, curve in scenario["curves"].items():
            shares = "".join(f"{share:7.1%}" for share in curve["acceptance"])
            low, high = scenario["intervals"][ranker]
            accuracy_cells = "".join(f"{share:7.1%}" for share in accuracy.get(ranker, {}).values())
            yield (
                f"  {_RANKER_LABELS[ranker]:22}{shares}   {low:5.1%}-{high:5.1%}  {accuracy_cells}"
            ).rstrip()
        yield from _format_scenario_notes(scenario)


def _format_scenario_notes(scenario: dict[str, Any]) -> Iterator[str]:
    for ranker, ratios in scenario["gain_ratios"].items():
        for baseline, gain in ratios.items():
            if gain:
                low, high = gain["interval"]
                yield (
                    f"  {_RANKER_LABELS[ranker]} gains {gain['ratio']:.2f} times "
                    f"({low:.2f}-{high:.2f}) "
                    f"as much as {_RANKER_LABELS[baseline]}."
                )
    if ready := scenario.get("ready"):
        yield (
            f"  Palate offers its results after {ready['screens']:.1f} screens, when "
            f"{ready['acceptance']:.1%} are liked. Its confidence at the end is "
            f"{scenario['confidence']:.1%}."
        )
    if not all(scenario.get("crowd_heads", {}).values()):
        yield "  In some folds no crowd model passed its trial, so there Palate ranked without one."


def validate_plot_output(file: Path) -> None:
    """Check the plot's path and the `plots` extra, before a long run."""
    if file.suffix.lower() not in _PLOT_SUFFIXES:
        raise InvalidInputError(f"--plot takes a file that ends in {', '.join(_PLOT_SUFFIXES)}.")
    if not file.parent.is_dir():
        raise InvalidInputError(f"There is no folder {file.parent} for the plot.")
    with require_extra("plots"):
        import matplotlib  # noqa: F401


def plot_acceptance_curves(result: dict[str, Any], file: Path) -> None:
    """Plot acceptance against question count for each scenario, and save it to `file`."""
    from matplotlib.figure import Figure

    scenarios, screens = result["scenarios"], result["screens"]
    column_count = min(len(scenarios), 2)
    row_count = -(-len(scenarios) // column_count)
    figure = Figure((2.2 + 4.6 * column_count, 0.4 + 3.4 * row_count), layout="constrained")
    figure.suptitle(f"{result['people']:,} {result['method']} people, with 95% intervals")
    for subplot_index, (name, scenario) in enumerate(scenarios.items(), 1):
        axes = figure.add_subplot(
            row_count, column_count, subplot_index, title=name, xticks=screens
        )
        axes.set(xlabel="screens", ylabel="% of the top ten liked")
        for curve_index, (ranker, curve) in enumerate(reversed(scenario["curves"].items())):
            is_main, colour = ranker.startswith(("palate", "paper")), f"C{curve_index}"
            style = {"linewidth": 2.2} if is_main else {"linewidth": 1, "linestyle": "--"}
            shares, label = 100 * np.array(curve["acceptance"]), _RANKER_LABELS[ranker]
            axes.plot(screens, shares, color=colour, label=label)[0].set(**style)
            if is_main:
                low, high = 100 * np.array(curve["intervals"]).T
                axes.fill_between(screens, low, high, color=colour, alpha=0.15, linewidth=0)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    figure.savefig(file, dpi=110)
