"""What importance weights say about their own estimate."""

from __future__ import annotations

import numpy as np

from multiband_gp.arrays import Floats, Ints


def normalised(log_weights: Floats) -> Floats:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


def log_mean(log_weights: Floats) -> tuple[float, float]:
    """ln of the mean weight, and its standard error."""
    weights = np.exp(log_weights - log_weights.max())
    error = weights.std(ddof=1) / np.sqrt(len(weights)) / weights.mean()
    return float(log_weights.max() + np.log(weights.mean())), float(error)


def effective_size(log_weights: Floats) -> float:
    return float(1 / np.sum(normalised(log_weights) ** 2))


def pareto_k(log_weights: Floats) -> float:
    """The shape of the weights' tail, by Zhang & Stephens' estimator; above 0.7 is too heavy."""
    count = int(min(0.2 * len(log_weights), 3 * np.sqrt(len(log_weights))))
    top = np.sort(normalised(log_weights))[-count - 1 :]
    excess = top[1:] - top[0]
    if excess[count // 4] <= 1e-100:
        return np.inf if excess[-1] > top[0] else 0.0
    size = 30 + int(np.sqrt(count))
    rates = 1 / excess[-1] + (1 - np.sqrt(size / (np.arange(size) + 0.5))) / excess[count // 4] / 3
    shapes = np.log1p(-rates[:, None] * excess).mean(axis=1)
    rate = normalised(count * (np.log(-rates / shapes) - shapes - 1)) @ rates
    return float(np.log1p(-rate * excess).mean())


def resample(weights: Floats, count: int, random: np.random.Generator) -> Ints:
    """Indices by systematic resampling, in random order."""
    places = (random.random() + np.arange(count)) / count
    return random.permutation(np.searchsorted(np.cumsum(weights)[:-1], places))
