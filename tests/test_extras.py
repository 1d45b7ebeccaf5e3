import configparser
import sys
from pathlib import Path

import pytest

from multiband_gp.extras import EXTRAS, require


@pytest.mark.parametrize("library", EXTRAS)
def test_a_missing_library_names_an_extra_that_exists(library, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ModuleNotFoundError, match=rf"multiband_gp\[{EXTRAS[library]}\]"):
        require(library)
    setup = configparser.ConfigParser()
    setup.read(Path(__file__).parents[1] / "setup.cfg")
    assert EXTRAS[library] in setup["options.extras_require"]
