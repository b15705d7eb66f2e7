"""Plots. Each function returns a matplotlib figure, which `figure.savefig(path)` saves."""

from credloci._utils.optional import import_extra

# Before the submodules import matplotlib, so that the error says how to install it.
import_extra("matplotlib", "a plot or a report")

from credloci.plot.effects import effect  # noqa: E402
from credloci.plot.grid import risk_grid  # noqa: E402
from credloci.plot.loci import expected_z, locus  # noqa: E402
from credloci.plot.networks import network  # noqa: E402
from credloci.plot.quantiles import qq  # noqa: E402
from credloci.plot.studies import power  # noqa: E402

__all__ = ["effect", "expected_z", "locus", "network", "power", "qq", "risk_grid"]
