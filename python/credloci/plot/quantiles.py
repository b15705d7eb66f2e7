"""The QQ plot of the interaction test."""

import numpy as np
from matplotlib.figure import Figure

from credloci.epistasis.inflation import Inflation, compute_inflation
from credloci.epistasis.result import ScanResult
from credloci.plot.figure import Plot
from credloci.plot.style import COLOURS, GREY, hide_top_right_spines
from credloci.plot.validation import require_result

_BAND_QUANTILES = (0.025, 0.975)


def qq(hits: ScanResult | Inflation) -> Figure:
    """Plot the product term's p-values in random pairs against their expected quantiles.

    The grey band is the pointwise 95% interval for independent tests. Linked markers give
    correlated tests, which leave it more often.

    Args:
        hits: The result of `compute_inflation`, or a scan with its genotypes, for which that is
            called with its defaults.

    Returns:
        A figure with one set of axes, whose title gives the inflation factor.

    Raises:
        InputError: As for `compute_inflation`.

    >>> import credloci as cl
    >>> cl.plot.qq(cl.scan(cl.simulate().data)).axes[0].get_title()[:3]
    'λ ='
    """
    from scipy.special import betaincinv, log_ndtr

    if isinstance(hits, Inflation):
        inflation = hits
    else:
        inflation = compute_inflation(require_result(hits, ScanResult, "scan"))
    z = np.sqrt(np.sort(inflation.chi2)[::-1])
    observed = -(np.log(2) + log_ndtr(-z)) / np.log(10)
    # The k-th smallest of n uniform p-values has the distribution Beta(k, n + 1 - k).
    ranks = np.arange(1, len(z) + 1)
    upper, expected, lower = (
        -np.log10(betaincinv(ranks, ranks[::-1], quantile))
        for quantile in (_BAND_QUANTILES[0], 0.5, _BAND_QUANTILES[1])
    )

    figure = Plot(4.6, 4.2)
    axes = figure.subplots()
    axes.fill_between(expected, lower, upper, color=GREY, alpha=0.3, linewidth=0)
    axes.plot(expected, observed, ".", color=COLOURS[1], markersize=4)
    axes.axline((0, 0), slope=1, color="black", linewidth=0.8)
    axes.set_xlim(left=0)
    axes.set_ylim(bottom=0)
    axes.set_xlabel(r"expected $-\log_{10} p$")
    axes.set_ylabel(r"observed $-\log_{10} p$")
    axes.set_title(f"λ = {inflation.factor:.2f}", size=11)
    hide_top_right_spines(axes)
    return figure
