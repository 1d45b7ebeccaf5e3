"""Two simulated bands with a known cross-spectrum, made by Fourier transform."""

import numpy as np

import multiband_gp as mgp

LAG, BUMP, ERROR = 1.5, 0.02, 0.02


def spectra(frequency):
    """Each band's power, with a bump on red noise; and a coherency that falls with frequency."""
    red = 4e-5 / (frequency**2 + 1e-3**2)
    power = red * (1 + 10 * np.exp(-0.5 * (np.log(frequency / BUMP) / 0.2) ** 2))
    coherency = np.exp(2j * np.pi * frequency * LAG) / np.sqrt(1 + (frequency / 0.04) ** 2)
    return power, coherency


def light_curve(seed, count=500, span=1500.0):
    random, size, step = np.random.default_rng(seed), 2**17, 0.1
    frequency = np.fft.rfftfreq(size, step)[1:]
    power, coherency = spectra(frequency)
    first, other = random.normal(size=(2, len(frequency), 2)) @ [1, 1j]
    second = coherency.conj() * first + np.sqrt(1 - abs(coherency) ** 2) * other
    waves = np.sqrt(power * size / (4 * step)) * np.array([first, 0.5 * second])
    curves = np.fft.irfft(np.pad(waves, ((0, 0), (1, 0))))
    band, moment = np.arange(2 * count) % 2, random.integers(0, span / step, 2 * count)
    value = curves[band, moment] + ERROR * random.normal(size=2 * count)
    return mgp.LightCurve(step * moment, value, ERROR, np.array(["g", "r"])[band])


def truth(edges):
    """In each bin: the powers (K, 2), the coherence and the lag."""
    frequency = np.linspace(edges[:-1], edges[1:], 200)
    power, coherency = spectra(frequency)
    cross = np.sum(power * coherency, axis=0) / power.sum(axis=0)
    lag = np.angle(cross) / (2 * np.pi * np.sqrt(edges[1:] * edges[:-1]))
    return np.outer(power.mean(axis=0), [1, 0.25]), abs(cross) ** 2, lag
