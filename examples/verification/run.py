"""Prove how far an image of a digit must change before a network misreads it, beside a gradient attack."""

import argparse
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from attack import nearest_by_gradients
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

import seasoned

RADIUS = 1 / 16  # One grey level, on every pixel at once.
GAP = 1e-6


def examine(network, image, label, rng):
    """A proof or a counterexample at the radius, the nearest adversarial image, and the attack's."""
    robust = seasoned.verify(network, (np.maximum(image - RADIUS, 0), np.minimum(image + RADIUS, 1)), label=label)
    nearest = seasoned.verify(network, (0, 1), nearest=image, gap=GAP)
    started = time.monotonic()
    attacked = nearest_by_gradients(network, image, rng)
    attack_seconds, attack_distance = time.monotonic() - started, np.abs(attacked - image).max()

    if label in network.predict([nearest.x, attacked, *[robust.x] * (not robust)]):
        sys.exit("scikit-learn reads a counterexample correctly.")
    if attack_distance < nearest.bound or (robust and attack_distance <= RADIUS):
        sys.exit("The attack has found an image where there is proved to be none.")
    return {
        "image": image,
        "adversarial": nearest.x,
        "proved": bool(robust),
        "exact": nearest.distance,
        "attack": attack_distance,
        "proof seconds": robust.seconds,
        "exact seconds": nearest.seconds,
        "attack seconds": attack_seconds,
    }


def draw(path, network, table):
    from matplotlib.figure import Figure

    figure = Figure((9, 3.3), layout="constrained")
    left, right = figure.subfigures(1, 2, width_ratios=[5, 4])
    shown = table.sort_values("exact").iloc[np.linspace(0, len(table) - 1, 4).astype(int)]
    for pair, row in zip(left.subplots(2, 4).T, shown.itertuples(), strict=True):
        for axes, image, note in zip(
            pair, (row.image, row.adversarial), ("", f", {16 * row.exact:.2f} off"), strict=True
        ):
            axes.imshow(image.reshape(8, 8), "gray_r", vmin=0, vmax=1)
            axes.set(xticks=[], yticks=[], xlabel=f"reads {network.predict([image])[0]}{note}")
    axes = right.subplots()
    axes.ecdf(16 * table["attack"], complementary=True, label="the attack fails", color="tab:orange", linewidth=3)
    axes.ecdf(16 * table["exact"], complementary=True, label="proved robust", color="black", linewidth=1)
    axes.set(xlabel="largest change to a pixel, in grey levels", ylabel="share of the images", xlim=0)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a small network and three images")
    parser.add_argument("--full", action="store_true", help="the published figure")
    parser.add_argument("--picture", type=Path, help="where to draw some images, and the share that is robust")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    layers, count = ((10, 10), 3) if options.quick else ((24, 24), 50 if options.full else 15)

    images, digits = load_digits(return_X_y=True)
    seen, unseen, seen_digits, unseen_digits = train_test_split(images / 16, digits, random_state=options.seed)
    warnings.simplefilter("ignore", ConvergenceWarning)
    network = MLPClassifier(layers, alpha=0.1, learning_rate_init=0.01, max_iter=60, random_state=options.seed)
    right = network.fit(seen, seen_digits).predict(unseen) == unseen_digits
    print(f"A network of {layers} ReLUs reads {right.mean():.1%} of the held-out digits. For {count} of those:\n")

    rng, chosen = np.random.default_rng(options.seed), np.flatnonzero(right)[:count]
    table = pd.DataFrame([examine(network, unseen[at], unseen_digits[at], rng) for at in chosen])
    best, means = table[["exact", "attack"]].min(axis=1), table.mean(numeric_only=True)
    report = {
        name: {
            "Images with no counterexample within a grey level": str((table[key] > RADIUS).sum()),
            "Of those, proved": str(proved),
            "Mean distance of the nearest found, in grey levels": f"{16 * means[key]:.4f}",
            "Images where it is over 0.1% farther than the other": str((table[key] > 1.001 * best).sum()),
            "At worst, farther by": f"{(table[key] / best).max() - 1:.2%}",
            "Seconds for the nearest, an image": f"{means[f'{key} seconds']:.2f}",
        }
        for name, key, proved in (("verify", "exact", table["proved"].sum()), ("attack", "attack", 0))
    }
    print(pd.DataFrame(report).to_string())
    print(f"\nThe proof or counterexample at one grey level takes {means['proof seconds']:.3f} s an image.")
    if options.picture:
        draw(options.picture, network, table)


if __name__ == "__main__":
    main()
