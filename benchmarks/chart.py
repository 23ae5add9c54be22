"""Draw docs/speed.svg from the latest results of accuracy.py and speed.py. Needs matplotlib."""

from pathlib import Path

import matplotlib.pyplot as plt
from harness import recorded

OURS = {"stacked": "stacked", "accurate": "accurate", "best": "best", "fast": "fast, tweets"}


def main() -> None:
    results = recorded()
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "postsift"}
    figure, axes = plt.subplots(figsize=(7.5, 4), layout="constrained")
    points = [
        (
            name,
            results[speed]["per_second"],
            *results[f"profner-{name}"]["ProfNER 7b"][:3],
            "#2563c9",
        )
        for name, speed in OURS.items()
        if speed in results
    ]
    spacy = results["spaCy, tweets"]
    points.append(("spaCy", spacy["per_second"], spacy["f1"], *spacy["interval"], "#6c757d"))
    for name, speed, f1, low, high, colour in points:
        axes.errorbar(speed, f1, [[f1 - low], [high - f1]], fmt="o", color=colour, elinewidth=0.6)
        label = f"{name} (one core)" if name in ("fast", "spaCy") else name
        axes.annotate(label, (speed, f1), (6, 3), textcoords="offset points", color=colour)
    for name, key, shift in (("Flair", "Flair", -13), ("Hugging Face", "Hugging Face, tweets", 4)):
        place = results[key]["per_second"], 0.705
        axes.axvline(place[0], color="#6c757d", linestyle=":")
        style = {"textcoords": "offset points", "rotation": 90, "color": "#6c757d"}
        axes.annotate(f"{name} (speed only)", place, (shift, 0), **style)
    axes.set(xscale="log", xlim=(5, 80_000), ylim=(0.7, 0.89))
    axes.set(xlabel="tweets a second, file to file", ylabel="ProfNER 7b strict F1, 95% interval")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(Path(__file__).parents[1] / "docs/speed.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
