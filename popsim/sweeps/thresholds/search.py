"""Where the chance of success crosses one half, among evenly spaced places, from yes-or-no trials.

Each possible boundary says on which side of one half the chance lies at every place. Before a
trial, we bet on its result against all boundaries that our forecast contradicts. Against the true
one no bet is favorable, so by Ville's inequality the stake ever grows twentyfold with a chance of
at most 5%. The boundaries that have not lost that much are a 95% interval, wherever the trials
were made and whenever they stop. It assumes one crossing, and no shape. The forecast comes from
logistic curves, and a poor one only widens the interval.
"""

import math
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from popsim.core.compiled import Floats

Finding = Literal["boundary", "always", "never", "several", "unclear"]

_PRECISION = 0.01  # the interval's width at which the search ends, as a part of the range
_DECISIVE = math.log(20)
_SCANNED = 9  # places tried first, to notice a second boundary
_FIRST_LOOK, _SECOND_LOOK = 2, 8  # trials at each; the second if they show several boundaries
_CLEAR = 7 / 8  # of the second look, which a fair coin reaches once in 28 times
_ROUND = 8  # trials planned at once. It is fixed, so that the number of workers changes nothing
_WIDTHS = np.geomspace(1e-4, 1, 9)  # of the logistic curves, as parts of the range
_SURPRISE = 0.01  # the least chance forecast for a result, so that no bet is ruinous


class Search:
    """Ask `next_places` where to try, and `note` each result, until it names no more.

    Boundaries are by direction, rising or falling, and by the number of places below them.
    """

    def __init__(self, places: int, most_trials: int) -> None:
        self._places, self._most_trials = places, most_trials
        self._scanned = np.unique(np.linspace(0, places - 1, _SCANNED).round()).astype(int)
        self.trials, self.successes = np.zeros((2, places), np.int64)
        self._evidence = np.zeros((2, places + 1))  # the log of the stake against each boundary
        self._looking_closer = False
        # The curves are by direction, width and center. Centers reach beyond both ends.
        self._margin = places // 2
        self._centers = np.arange(-self._margin, places + self._margin + 1) - 0.5
        offsets = np.arange(-self._centers.size, self._centers.size) + 0.5
        rising = expit(offsets / (places * _WIDTHS[:, None]))
        self._curves = _SURPRISE + (1 - 2 * _SURPRISE) * np.stack([rising, 1 - rising])
        self._belief = np.ones((2, len(_WIDTHS), self._centers.size))
        self._belief /= self._belief.sum()

    def note(self, place: int, success: bool) -> None:
        first = self._centers.size + self._margin + place
        chances = self._curves[..., first : first - self._centers.size : -1]
        self._belief *= chances if success else 1 - chances
        foreseen = self._belief.sum()
        self._belief /= foreseen
        if not self._looking_closer:  # or luck could undo bets that are already won
            against = self._against(place, (foreseen > 0.5) == success)
            self._evidence += math.log(2 * foreseen) * against
        self.trials[place] += 1
        self.successes[place] += success

    def _against(self, place: int, likely: bool) -> NDArray[np.bool_]:
        """The boundaries that deny it, if success at this place is `likely`; or else, failure."""
        below = np.arange(self._places + 1) <= place
        return np.stack([below != likely, below == likely])

    def next_places(self) -> list[int]:
        look = _SECOND_LOOK if self._crossings(_FIRST_LOOK, 0.5) > 1 else _FIRST_LOOK
        lacking = look - self.trials[self._scanned]
        places = [int(k) for turn in range(look) for k in self._scanned[lacking > turn]]
        if not places and not self._is_over():
            places = self._best_round()
        self._looking_closer = not places and self.finding in ("always", "never")
        if self._looking_closer:
            places = self._closer_look()
        return places[: self._most_trials - self.trials.sum()]

    def _is_over(self) -> bool:
        if self.finding == "boundary":
            low, high = self.interval
            return high - low <= self._resolution
        return self.finding != "unclear"

    def _best_round(self) -> list[int]:
        """On each side, a place with a sure forecast that many boundaries still deny."""
        forecast = self._forecast()
        below = self._open.cumsum(axis=1)[:, :-1]
        above = self._open.sum(axis=1, keepdims=True) - below
        sides = [
            (forecast - 0.5) * (above[0] + below[1]),
            (0.5 - forecast) * (below[0] + above[1]),
        ]
        best = [int(side.argmax()) for side in sides if side.max() > 0]
        # A first round shows any sharp boundary. Whether there is another shows best at the ends.
        if self.finding == "unclear" and self.trials.sum() > _FIRST_LOOK * _SCANNED:
            best = [end for end in (0, self._places - 1) if any(side[end] > 0 for side in sides)]
        return ((best or self._scanned.tolist()) * _ROUND)[:_ROUND]

    def _closer_look(self) -> list[int]:
        """Seek a narrow phase: try again where the result was rare, or halve the widest gaps."""
        rare = self.successes if self.finding == "never" else self.trials - self.successes
        undecided = (self.trials > 0) & (self.trials < _SECOND_LOOK)
        doubtful = np.flatnonzero(undecided & (rare >= self.trials / 2))
        if len(doubtful):
            return doubtful.tolist()
        tried = np.flatnonzero(self.trials)
        gaps = np.diff(tried)
        widest = np.argsort(-gaps, kind="stable")[:_ROUND]
        return [int(tried[k] + gaps[k] // 2) for k in widest if gaps[k] > self._resolution]

    @property
    def _resolution(self) -> float:
        """In places."""
        return max(_PRECISION * self._places, 1)

    def _forecast(self) -> Floats:
        """The chance of success at each place: the curves convolved with the belief in them."""
        length = self._curves.shape[-1]
        first = self._centers.size + self._margin
        size = 1 << (length - 1).bit_length()
        spectra = np.fft.rfft(self._curves, size) * np.fft.rfft(self._belief, size)
        return np.fft.irfft(spectra.sum(axis=(0, 1)), size)[first : first + self._places]

    def _crossings(self, fewest: int, majority: float) -> int:
        """How often the usual result changes, between places where it is that clear."""
        tried = self.trials >= fewest
        lead = self.successes[tried] / self.trials[tried] - 0.5
        clear = lead[(np.abs(lead) >= majority - 0.5) & (lead != 0)]
        return int(np.count_nonzero(np.diff(clear > 0)))

    @property
    def _open(self) -> NDArray[np.bool_]:
        return self._evidence < _DECISIVE

    @property
    def finding(self) -> Finding:
        if not self._open.any() or self._crossings(_SECOND_LOOK, _CLEAR) > 1:
            return "several"
        always, never = self._open[:, 0]
        if not (always or never):
            return "boundary"
        if (always and never) or self._open[:, 1:-1].any() or self._crossings(_SECOND_LOOK, _CLEAR):
            return "unclear"
        return "always" if always else "never"

    @property
    def interval(self) -> tuple[int, int]:
        """The places between which a boundary lies, once one is found."""
        possible = np.flatnonzero(self._open.any(axis=0))
        return int(possible[0]) - 1, int(possible[-1])

    @property
    def place(self) -> float:
        """The best estimate of a boundary that is found."""
        return float(np.clip(self._belief.sum(axis=(0, 1)) @ self._centers, *self.interval))

    @property
    def rising(self) -> bool:
        return bool(self._belief[0].sum() > 0.5)
