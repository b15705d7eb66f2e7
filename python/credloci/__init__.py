"""Which set of variants explains a trait?

>>> import credloci as cl
>>> hits = cl.scan(cl.example_cohort())
>>> hits.interactions["snps"][0].to_list()
['left', 'right']
"""

import lazy_loader

from credloci import _native

# `forking` must see the parent process, so it is imported eagerly.
from credloci._utils import forking as _forking  # noqa: F401

__version__ = _native.VERSION

# Most modules load numpy and polars, which `credloci --help` should not wait for.
__getattr__, _, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
