"""One call's arguments, kept in a state that scikit-learn can take over at any point."""

import copy
import logging
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.utils import check_random_state

from cvstudy.core.black_box import rewound_on_error
from cvstudy.core.compiling import CompileNotice
from cvstudy.errors import cause_of
from cvstudy.fitting.costs import listings, repays, unlisted

LOG = logging.getLogger("cvstudy")
# What calling a scorer costs, in small refits.
SCORER_COST = 0.7
# What `np.random.seed` seeds.
GLOBAL_STATE = check_random_state(None)


class Declined(Exception):
    """Why the call is passed to scikit-learn, which also raises whatever error is due."""


@dataclass(eq=False)
class Call:
    estimator: Any
    X: Any
    y: Any
    groups: Any
    cv: Any
    n_jobs: int | None
    # The number of splits, and what each saves besides its refit; set by `require_gain`.
    count: int = 0
    also_saved: float = 0

    def __post_init__(self) -> None:
        # A generator can be read only once.
        if isinstance(self.cv, Iterable) and not hasattr(self.cv, "split"):
            self.cv = list(self.cv)

    @contextmanager
    def tried(self, name: str) -> Iterator[None]:
        """Try the shortcut. If that fails, log why and leave no draw or warning behind."""
        try:
            with (
                CompileNotice().here(),
                rewound_on_error(),
                warnings.catch_warnings(record=True) as caught,
            ):
                yield
        except Exception as error:
            reason = str(error) if isinstance(error, Declined) else cause_of(error)
            LOG.info("%s goes to scikit-learn: %s.", name, reason.rstrip("."))
        else:
            for one in caught:
                warnings.showwarning(one.message, one.category, one.filename, one.lineno)

    def require_gain(self, scores_a_split: int = 0) -> None:
        """Weigh the call from its shape alone, without drawing its splits."""
        if not (listed := listings(self.estimator)):
            raise Declined(unlisted(self.estimator))
        if self.cv is None or isinstance(self.cv, Integral):
            self.count = 5 if self.cv is None else int(self.cv)
        elif hasattr(self.cv, "split"):
            self.count = int(self.cv.get_n_splits(self.X, self.y, self.groups))
        else:
            self.count = len(self.cv)
        self.also_saved = scores_a_split * SCORER_COST
        work = self.estimator, self.X, self.count, self.also_saved
        if not any(repays(listing, *work) for listing in listed):
            raise Declined(f"{self.count} fits of this size are quicker than setting up a shortcut")

    def keep_splitter(self) -> None:
        """Keep a copy of the splitter for scikit-learn, before its random state is drawn from."""
        if hasattr(self.cv, "split"):
            # The global state is rewound as a whole, so it is not copied.
            self.cv = copy.deepcopy(self.cv, {id(one): one for one in (np.random, GLOBAL_STATE)})


def require_plain(**options: Any) -> None:
    """Decline options that are not valid, or that ask for what only real fits can give."""
    for name, value in options.items():
        if not IS_PLAIN[name](value):
            shown = name if isinstance(value, dict) else f"{name}={value!r}"
            raise Declined(f"no shortcut covers {shown}")
    for name in ("enable_metadata_routing", "array_api_dispatch"):
        if get_config()[name]:
            raise Declined(f"scikit-learn's setting {name} is on")


IS_PLAIN: dict[str, Callable[[Any], bool]] = {
    "n_jobs": lambda value: value is None or (isinstance(value, Integral) and value != 0),
    "verbose": lambda value: isinstance(value, Integral) and value == 0,
    "params": lambda value: value is None or (isinstance(value, dict) and not value),
    "pre_dispatch": lambda value: isinstance(value, Integral | str),
    "error_score": lambda value: isinstance(value, Real) or str(value) == "raise",
    "return_estimator": lambda value: value is False,
    "return_train_score": lambda value: isinstance(value, bool | np.bool_),
    "return_indices": lambda value: isinstance(value, bool | np.bool_),
}
