"""The periods at which an object is at a spot, from whole or from sparse observations."""

import numpy as np

from patmine.core.arrays import Array, Int32s, Int64s, int32s, int64s
from patmine.core.kernel import kernel

SHUFFLES = 100
_PERCENTILE = 99
_FEWEST_AROUND, _DEVIATIONS = 8, 7
_DIGITS = 9  # a transform's rounding must not break a tie


def by_periodogram(
    ticks: Int64s, is_in: Array, longest: int, random: np.random.Generator
) -> dict[int, float]:
    """Return each period with its autocorrelation, as Periodica does (Li et al. 2010).

    A tick with no observation takes the mean, so that it adds nothing to any sum.
    """
    from scipy.fft import irfft, rfft

    series, centred = np.zeros(ticks[-1] + 1), is_in - is_in.mean()

    def powers(values: Array) -> Array:
        series[ticks] = values
        return np.asarray(np.abs(rfft(series)) ** 2)

    length = len(series)
    if length < 4 or not centred.any():
        return {}
    chance = [powers(random.permutation(centred))[2:].max() for _ in range(SHUFFLES)]
    own = powers(centred)
    peaks = 2 + np.flatnonzero(own[2:] > np.percentile(chance, _PERCENTILE) * (1 + 1e-9))
    sums = irfft(np.abs(rfft(series, 2 * length)) ** 2)[:length]
    alike = np.round(sums / np.arange(length, 0, -1) / np.mean(centred**2), _DIGITS)
    found = {}
    for peak in (peak for peak in peaks.tolist() if _stands_out(own, peak)):
        lags = np.arange(
            max(-(-length // (peak + 1)), 2), min(length // (peak - 1), length // 2) + 1
        )
        lag = int(lags[np.argmax(alike[lags])]) if len(lags) else 0
        # A harmonic is no hill. A change of habit makes hills, but each is lower than the last.
        if 0 < lag <= longest and 0 < alike[lag] >= alike[lag // 2 : lag + 2].max():
            found[lag] = min(float(alike[lag]), 1.0)
    return found


def _stands_out(powers: Array, peak: int) -> bool:
    """Whether a frequency is far stronger than those about it.

    Shuffles have no stays, so any wandering beats them at all the low frequencies.
    """
    around = powers[max(peak // 2, 1) : 2 * peak + 1]
    # Noise passes this multiple of its median at one frequency in a hundred times as many.
    return bool(powers[peak] > np.median(around) * np.log2(100 * len(powers)))


def by_folding(
    ticks: Int64s, is_in: Array, longest: int, random: np.random.Generator
) -> dict[int, float]:
    """Return the best period with its score above chance, if it has one (Li, Wang and Han 2012)."""
    if longest < 2 or is_in.all() or not is_in.any():
        return {}
    # The score is the same for "in" and "out", and the rarer is quicker.
    marked = np.flatnonzero(is_in if is_in.mean() <= 0.5 else ~is_in)
    shuffled = (random.choice(len(ticks), len(marked), replace=False) for _ in range(SHUFFLES))
    scores = fold_scores(ticks, np.array([marked, *shuffled]), longest)
    above = np.round(scores - scores[:, 1:].mean(axis=1, keepdims=True), _DIGITS)
    best = int(np.argmax(above[:, 0]))
    # Shuffles have no stays, so wandering beats them at all long periods, but by much the same.
    around = above[best // 2 : 2 * best + _FEWEST_AROUND, 0]
    usual = np.median(around)
    lead = max(
        np.percentile(above[:, 1:].max(axis=0), _PERCENTILE),
        usual + _DEVIATIONS * np.median(np.abs(around - usual)),
    )
    is_real = above[best, 0] > lead
    return {best + 2: float(above[best, 0])} if is_real else {}


def fold_scores(ticks: Int64s, labellings: Array, longest: int) -> Array:
    """Score each period from 2, for each row of the observations that are "in"."""
    scores, bins = np.empty((longest - 1, len(labellings))), np.empty((2, longest), np.int64)
    _fold(int64s(ticks), int32s(labellings), np.empty(len(ticks), np.int32), bins, scores)
    return scores


@kernel
def _fold(ticks: Int64s, labellings: Int32s, phases: Int32s, bins: Int64s, scores: Array) -> None:
    seen, inside = bins[0], bins[1]
    n_all, n_in = len(ticks), labellings.shape[1]
    for period in range(2, len(scores) + 2):
        for phase in range(period):
            seen[phase], inside[phase] = 0, 0
        for each in range(n_all):
            phases[each] = ticks[each] % period
            seen[phases[each]] += 1
        for row in range(len(labellings)):
            for place in range(n_in):
                inside[phases[labellings[row, place]]] += 1
            lead = 0
            for phase in range(period):
                lead += max(inside[phase] * n_all - seen[phase] * n_in, 0)
                inside[phase] = 0
            scores[period - 2, row] = lead / (n_in * (n_all - n_in))
