"""The figure class of the plots, and its rendering as PNG."""

import io
import warnings

from matplotlib.figure import Figure

_NOTEBOOK_DPI = 100


class Plot(Figure):
    """A figure that pyplot does not manage, so it opens no window and is garbage-collected."""

    def __init__(self, width: float, height: float) -> None:
        """`width` and `height` are in inches."""
        super().__init__((width, height), layout="constrained")

    def _repr_png_(self) -> bytes:
        return render_png(self, _NOTEBOOK_DPI)


def render_png(figure: Figure, dpi: int) -> bytes:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format="png", dpi=dpi, metadata={"Software": None})
    return buffer.getvalue()
