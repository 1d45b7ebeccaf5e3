"""The period search over whole catalogues, and what their objects say together."""

from multiband_gp.catalogues.injections import Completeness, completeness, inject
from multiband_gp.catalogues.mapping import search_partition
from multiband_gp.catalogues.populations import Population, population
from multiband_gp.catalogues.simulation import simulated_catalogue
from multiband_gp.catalogues.statistics import Summary, add_q_values, q_values
from multiband_gp.catalogues.study import COLUMNS
from multiband_gp.catalogues.surveying import survey

__all__ = [
    "COLUMNS",
    "Completeness",
    "Population",
    "Summary",
    "add_q_values",
    "completeness",
    "inject",
    "population",
    "q_values",
    "search_partition",
    "simulated_catalogue",
    "survey",
]
