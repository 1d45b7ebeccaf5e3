"""Reference evidences for the corpus, by a sampler that shares nothing with ours but the target.

Several runs of tempered sequential Monte Carlo start from the prior, widened so that its far
corners are visited. Their particles are pooled, so a mode that any run found counts. Independent
chains from that pool then each give ln Z by bridge sampling (Meng & Wong 1996), whose weights are
bounded. The chains' scatter is the error, and the tempering's own estimates are kept as a check.

Name some cases to renew only those. All of them take about twenty minutes.
"""

import json
import sys
import warnings

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logsumexp
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from multiband_gp.model import Marginal
from multiband_gp.priors import Role
from validation.corpus import CASES, PAIRS, REFERENCES, references

RUNS, PARTICLES, MOVES, WIDENING = 4, 480, 16, 2.0


def metropolis(z, heights, log_density, random, trial, correction=0.0):
    new = log_density(trial)
    taken = new - heights + correction > -random.exponential(size=len(z))
    return np.where(taken[:, None], trial, z), np.where(taken, new, heights), taken.mean()


def differential(z, random):
    """Steps along the difference of two other particles, in a random share of the axes."""
    count, dimension = z.shape
    moved = random.random(z.shape) < random.choice([0.15, 0.5, 1.0], (count, 1))
    moved[np.arange(count), random.integers(dimension, size=count)] = True
    size = 1.7 / np.sqrt(moved.sum(1, keepdims=True)) * 10 ** random.uniform(-0.8, 0.1, (count, 1))
    return z + moved * size * (z[random.permutation(count)] - z[random.permutation(count)])


def tempered(log_posterior, centre, widths, random):
    def start(z):
        return -0.5 * np.sum(((z - centre) / widths) ** 2, 1) - np.log(widths / norm.pdf(0)).sum()

    def excess(step):
        return 2 * logsumexp(step * ratio) - logsumexp(2 * step * ratio) - np.log(0.45 * PARTICLES)

    def between(z):
        return (1 - heat) * start(z) + heat * log_posterior(z)

    z, heat, ln_z = random.normal(centre, widths, (PARTICLES, len(widths))), 0.0, 0.0
    while heat < 1:
        ratio = np.maximum(log_posterior(z) - start(z), -1e12)
        step = 1 - heat if excess(1 - heat) > 0 else brentq(excess, 1e-16, 1 - heat, xtol=1e-18)
        heat, total = min(heat + step * (1 + 1e-12), 1), logsumexp(step * ratio)
        ln_z += total - np.log(PARTICLES)
        z = z[random.choice(PARTICLES, PARTICLES, p=np.exp(step * ratio - total))]
        heights = between(z)
        for _ in range(MOVES):
            z, heights, _ = metropolis(z, heights, between, random, differential(z, random))
    return z, ln_z


class Fitted:
    """scikit-learn's mixture of Gaussians, fitted to standardised points."""

    def __init__(self, z, random):
        self.mean, self.scale, self.random = z.mean(0), z.std(0), random
        count = int(np.clip(len(z) / z.shape[1] ** 2 / 3, 3, 20))
        self.mixture = GaussianMixture(
            count, max_iter=12, reg_covar=1e-9, random_state=np.random.RandomState(len(z))
        ).fit((z - self.mean) / self.scale)

    def draw(self, count):
        return self.mean + self.scale * self.random.permutation(self.mixture.sample(count)[0])

    def log_density(self, z):
        return self.mixture.score_samples((z - self.mean) / self.scale) - np.log(self.scale).sum()


def bridged(log_posterior, pool, random):
    """Half of the chains shape the mixture, and the other half are weighed against it."""
    z, half = pool[random.choice(len(pool), PARTICLES, replace=False)], PARTICLES // 2
    heights, visited = log_posterior(z), pool
    for _ in range(max(5, z.shape[1] - 20)):
        fitted, visited, ratios = Fitted(visited, random), [], []
        for trial in fitted.draw(16 * PARTICLES).reshape(16, *z.shape):
            correction = fitted.log_density(z) - fitted.log_density(trial)
            z, heights, _ = metropolis(z, heights, log_posterior, random, trial, correction)
            for _ in range(2):
                z, heights, _ = metropolis(
                    z, heights, log_posterior, random, differential(z, random)
                )
            visited.append(z[:half])
            ratios.append(heights[half:] - fitted.log_density(z[half:]))
        visited = np.concatenate(visited)
    inside = np.concatenate(ratios)
    draws = fitted.draw(15_000)
    outside = log_posterior(draws) - fitted.log_density(draws)

    def imbalance(ln_z):
        return expit(outside - ln_z).mean() - expit(ln_z - inside).mean()

    return brentq(imbalance, inside.min() - 50, inside.max() + 50)


def reference(target):
    def log_posterior(z):
        return np.fmax(target.log_posterior(z), -1e300)

    random = np.random.default_rng(1)
    # While it is hot, white noise explains everything and hides the fast processes that could. So
    # every other run starts with the white noise held down, and the timescales short.
    white, timescale = target.having(Role.WHITE_NOISE), target.having(Role.TIMESCALE)
    wide = np.full(target.dimension, WIDENING)
    starts = (0.0, wide), (-3.0 * timescale, np.select([white, timescale], [0.1, 0.5], 0.7))
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        runs = [tempered(log_posterior, *starts[run % 2], random) for run in range(RUNS)]
        pool = np.concatenate([z for z, _ in runs])
        bridges = [bridged(log_posterior, pool, random) for _ in range(RUNS)]
    return {
        "ln_z": round(np.mean(bridges), 3),
        "error": round(np.std(bridges, ddof=1) / np.sqrt(RUNS), 3),
        "tempering": [round(ln_z, 1) for _, ln_z in runs],
    }


def targets_of(name):
    if name in PAIRS:
        pair = PAIRS[name]()
        return {f"{name}, with a lag": pair, f"{name}, without": pair.without_lag()}
    model, lc = CASES[name]()
    return {name: Marginal(model.bind(lc))}


if __name__ == "__main__":
    for case in sys.argv[1:] or [*CASES, *PAIRS]:
        for name, target in targets_of(case).items():
            print(name, found := reference(target), flush=True)
            REFERENCES.write_text(json.dumps(references() | {name: found}, indent=1) + "\n")
