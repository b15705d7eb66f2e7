"""Forward selection of the regression terms that account for a hit's interaction."""

from collections.abc import Sequence

import numpy as np

from credloci._utils.types import Floats
from credloci.epistasis.assessment.explanations.hit import Hit

# The chi-squared of a term's correlation with the fitted interaction; p is 0.05.
_MIN_CORRELATION_CHI2 = 3.84
# The chi-squared of a term's association with the trait; p is 0.01.
_MIN_ENTRY_CHI2 = 6.63
_MAX_TERM_COUNT = 20
# A term is redundant if the selected ones leave at most this fraction of its sum of squares.
_RANK_TOLERANCE = 1e-6
_MAX_NAME_COUNT = 3
# A term is named if its chi-squared is at least this fraction of the largest.
_MIN_NAMED_FRACTION = 0.25


def explain_by_terms(hit: Hit, terms: Floats, names: Sequence[str]) -> str | None:
    """Return the names of those `terms` that explain `hit`, or None if none do.

    `terms` has the shape (terms, samples). The selected ones must fit the trait at least as well
    as the interaction does, by AIC. Otherwise the tag of a haplotype, which mimics half of a
    product term, would often explain a true interaction.
    """
    if not len(terms):
        return None
    chi2_by_term = _select_terms(hit, terms)
    gain = sum(chi2_by_term.values()) - 2 * len(chi2_by_term)
    if not chi2_by_term or gain < hit.chi2 - 2 * len(hit.interaction_scores):
        return None
    if not hit.is_explained(hit.retest(terms=terms[list(chi2_by_term)])):
        return None
    min_chi2 = _MIN_NAMED_FRACTION * max(chi2_by_term.values())
    main_names = [names[term] for term, chi2 in chi2_by_term.items() if chi2 >= min_chi2]
    return ", ".join(list(dict.fromkeys(main_names))[:_MAX_NAME_COUNT])


def _select_terms(hit: Hit, terms: Floats) -> dict[int, float]:
    """Return the index and the chi-squared of each selected term, in order of entry."""
    model = hit.lower_order_model
    remainders = model.residualise_terms(terms)
    squared_norms = np.vecdot(remainders, remainders)
    # Only a term that is correlated with the interaction can take its signal.
    covariances = remainders @ (hit.interaction_scores @ hit.interaction_basis)
    min_squares = _MIN_CORRELATION_CHI2 * squared_norms * hit.chi2 / terms.shape[1]
    is_correlated = (covariances**2 > min_squares) & (squared_norms > 0)
    indices = np.flatnonzero(is_correlated)
    candidates = remainders[indices] / np.sqrt(squared_norms[indices, None])

    gram, scores = candidates @ candidates.T, candidates @ model.residuals
    chi2_by_term: dict[int, float] = {}
    for _ in range(min(len(indices), _MAX_TERM_COUNT)):
        variances = np.where(gram.diagonal() > _RANK_TOLERANCE, gram.diagonal(), np.inf)
        # Rounding breaks the ties of identical terms in favour of the first.
        chi2 = (scores**2 / variances).round(6)
        best = int(chi2.argmax())
        if chi2[best] < _MIN_ENTRY_CHI2:
            break
        chi2_by_term[int(indices[best])] = float(chi2[best])
        slopes = gram[best] / variances[best]
        gram, scores = gram - np.outer(slopes, gram[best]), scores - slopes * scores[best]
    return chi2_by_term


def build_main_effect_terms(dosages: Floats) -> Floats:
    """Return a SNP's centred additive and heterozygote terms, which are 0 for a missing call."""
    heterozygosity: Floats = 1 - np.abs(dosages - 1)
    terms = np.stack([dosages, heterozygosity])
    called_count = max(int((~np.isnan(dosages)).sum()), 1)
    means: Floats = np.nansum(terms, axis=1, keepdims=True) / called_count
    centred_terms: Floats = terms - means
    return np.nan_to_num(centred_terms)
