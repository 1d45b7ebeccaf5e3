"""Which of several models, or which rank, the data prefer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from multiband_gp.data import LightCurve
from multiband_gp.errors import ConvergenceError, InputError
from multiband_gp.inference.comparison import Comparison
from multiband_gp.inference.methods import METHODS, TOLERANCE, check_method, evidence
from multiband_gp.inference.result import Evidence
from multiband_gp.kernels import Kernel
from multiband_gp.model import ICM, LMC, Covariance, Model, require_model
from multiband_gp.progress import Progress, progress_bar
from multiband_gp.seeds import Seed, resolve_seed

_MOST_DEFAULT_RANKS = 4


def compare(
    models: Mapping[str, Model] | Sequence[Model],
    lc: LightCurve,
    *,
    method: str | Sequence[str] = "importance",
    tolerance: float = TOLERANCE,
    seed: Seed = 0,
    progress: Progress = None,
) -> Comparison:
    """The evidence of each model for ``lc``, as a table with the best first.

    ``method`` is one of those of ``evidence``, several of them, or "all"; the first one ranks.
    """
    methods = METHODS if method == "all" else [method] if isinstance(method, str) else list(method)
    for each in methods or [""]:
        check_method(each)
    named = _named(models)
    # A mistake in the last model should not cost the work on the others.
    for name, model in named.items():
        with _naming(name):
            require_model(model)
            model.bind(lc)
    found: dict[str, dict[str, Evidence]] = {each: {} for each in methods}
    seed = resolve_seed(seed)
    with progress_bar("Comparing", "models", len(named), shown=progress) as advance:
        for name, model in named.items():
            for each in found:
                # Each model has its own stream, so errors are independent and the order is moot.
                random = np.random.default_rng([seed, *str(name).encode()])
                with _naming(name):
                    found[each][name] = evidence(
                        model, lc, method=each, tolerance=tolerance, seed=random
                    )
            advance(str(name))
    return Comparison(found)


def compare_ranks(
    model: Model | Covariance | Kernel,
    lc: LightCurve,
    ranks: Iterable[int | str] | None = None,
    *,
    term: int | None = None,
    method: str | Sequence[str] = "importance",
    tolerance: float = 0.15,
    seed: Seed = 0,
    progress: Progress = None,
) -> Comparison:
    """``compare`` one model at several ranks of B, under the names "rank 1", "rank 2" and so on.

    "full" also names the highest possible rank.

    Args:
        model: a Model, an ICM, or just a kernel.
        ranks: whole numbers or "full". The default is 1 to 4, then the full rank.
        term: the ICM whose rank varies, counted from 0. By default all vary together.
    """
    if not isinstance(model, Model):
        model = Model(model if isinstance(model, Covariance) else ICM(model))
    count, n_bands = len(model.terms), len(model.bind(lc).lc.bands)
    if term is not None and term not in range(-count, count):
        raise InputError(f"The model has {count} ICM(s), counted from 0; there is no term {term}.")
    free = [index for index, icm in enumerate(model.terms) if not isinstance(icm.W, np.ndarray)]
    varied = [index for index in free if term is None or index == term % count]
    if not varied:
        raise InputError("Ranks can be compared only for an ICM whose W is free.")
    if ranks is None:
        ranks = [*range(1, min(n_bands, _MOST_DEFAULT_RANKS) + 1), "full"]
    elif isinstance(ranks, str) or not isinstance(ranks, Iterable):
        raise InputError(f'ranks must be a list such as [1, 2, "full"], not {ranks!r}.')
    models = {}
    for rank in (n_bands if asked == "full" else asked for asked in ranks):
        terms = [
            replace(icm, rank=rank) if i in varied else icm for i, icm in enumerate(model.terms)
        ]
        covariance = LMC(tuple(terms)) if count > 1 else terms[0]
        models[f"rank {rank}"] = replace(model, covariance=covariance)
    return compare(models, lc, method=method, tolerance=tolerance, seed=seed, progress=progress)


def _named(models: Mapping[str, Model] | Sequence[Model]) -> Mapping[str, Model]:
    if isinstance(models, list | tuple):
        models = {f"model {place}": model for place, model in enumerate(models, 1)}
    if not isinstance(models, Mapping) or not models:
        raise InputError(
            'Give the models by name, as in compare({"a": model_a, "b": model_b}, lc).'
        )
    return models


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    except ConvergenceError as error:
        raise ConvergenceError(f"{name}: {error}", error.estimate) from error
