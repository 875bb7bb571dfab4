"""Optimisers and schedules, under optax's names.

An optimiser changes nothing itself: `update` returns the updates and the next state. So a whole
step compiles, and the state is a tree that can be saved.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import polyad as pa
from polyad import tree
from polyad._native import Array, _Optimizer, _Schedule
from polyad._typing import ArrayLike

__all__ = [
    "Optimizer",
    "Schedule",
    "State",
    "adam",
    "adamw",
    "apply_updates",
    "chain",
    "clip_by_global_norm",
    "constant_schedule",
    "cosine_decay_schedule",
    "exponential_decay",
    "global_norm",
    "join_schedules",
    "linear_schedule",
    "sgd",
    "warmup_cosine_decay_schedule",
]

_T = TypeVar("_T")
Schedule = Callable[[Any], Any]
_Rate = ArrayLike | Schedule


class State(NamedTuple):
    """The number of steps taken, and running averages that are nested like the parameters."""

    count: Any
    moments: list[Any]


class Optimizer:
    """A way to turn gradients into updates. `sgd`, `adam` and the others make one."""

    def __init__(self, *stages: Callable[[Any], _Optimizer]) -> None:
        # `jit` looks under this name for what a schedule captures.
        self._rule = stages

    def _for(self, params: Any) -> _Optimizer:
        return functools.reduce(_Optimizer.then, (stage(params) for stage in self._rule))

    def init(self, params: Any) -> State:
        """The state before the first step."""
        return State(*self._for(params).init(params))

    def update(self, grads: _T, state: State, params: _T | None = None) -> tuple[_T, State]:
        """The updates for `apply_updates`, and the next state. Weight decay needs the `params`."""
        if not isinstance(state, State):
            raise TypeError(
                f"update: the state is a {type(state).__name__}; call "
                "`update(grads, state, params)` with what `init` gave"
            )
        updates, after = self._for(params).update(
            grads, *state, grads if params is None else params
        )
        return updates, State(*after)


def _sgd(rate: _Rate, momentum: float | None, nesterov: bool, _params: Any) -> _Optimizer:
    return _Optimizer.sgd(rate, momentum, nesterov)


def _adam(
    rate: _Rate, betas: tuple[float, float], eps: float, decay: float, mask: Any, params: Any
) -> _Optimizer:
    if params is None and (decay or mask is not None):
        raise TypeError(
            "adamw: weight decay needs the parameters; call `update(grads, state, params)`"
        )
    if mask is not None:
        mask = mask(params) if callable(mask) else mask
        spread = tree.map(lambda decays, part: tree.map(lambda _: decays, part), mask, params)
        mask = tree.map(lambda _, decays: bool(decays), params, spread)
    return _Optimizer.adam(rate, betas, eps, decay, mask)


def _clip(limit: float, _params: Any) -> _Optimizer:
    return _Optimizer.clip_by_global_norm(limit)


def sgd(learning_rate: _Rate, momentum: float | None = None, nesterov: bool = False) -> Optimizer:
    """Gradient descent. `momentum` is the share of the last velocity that each step keeps."""
    return Optimizer(functools.partial(_sgd, learning_rate, momentum, nesterov))


def adam(learning_rate: _Rate, b1: float = 0.9, b2: float = 0.999, eps: float = 1e-8) -> Optimizer:
    """Adam (Kingma and Ba, 2015)."""
    return adamw(learning_rate, b1, b2, eps, weight_decay=0.0)


def adamw(
    learning_rate: _Rate,
    b1: float = 0.9,
    b2: float = 0.999,
    eps: float = 1e-8,
    *,
    weight_decay: float = 1e-4,
    mask: Any = None,
) -> Optimizer:
    """Adam with decoupled weight decay (Loshchilov and Hutter, 2019).

    `mask` says which parameters decay. It is a tree of booleans that is nested like them or like a
    top part of them, or a function of the parameters that gives one.
    """
    return Optimizer(functools.partial(_adam, learning_rate, (b1, b2), eps, weight_decay, mask))


def clip_by_global_norm(max_norm: float) -> Optimizer:
    """Scales the gradients down together, so that their `global_norm` is at most `max_norm`."""
    return Optimizer(functools.partial(_clip, max_norm))


def chain(first: Optimizer, *rest: Optimizer) -> Optimizer:
    """The optimiser that passes the gradients through each of these in turn."""
    for part in (first, *rest):
        if not isinstance(part, Optimizer):
            raise TypeError(
                f"chain: a {type(part).__name__} is not an optimiser; use those of `polyad.optim`"
            )
    return Optimizer(*(stage for part in (first, *rest) for stage in part._rule))


def apply_updates(params: _T, updates: _T) -> _T:
    """The sums of the parameters and their updates, in the parameters' dtypes."""
    result: _T = _Optimizer.apply_updates(params, updates)
    return result


def global_norm(tree: Any) -> Array:
    """The Euclidean norm of all the elements in a tree, in at least 32 bits."""
    return _Optimizer.global_norm(tree)


def _steps(operation: str, name: str, steps: Any) -> int:
    if not (pa.isscalar(steps) and steps >= 0 and steps % 1 == 0):
        raise ValueError(f"{operation}: `{name}` is {steps!r}; give a whole number from 0 up")
    return int(steps)


def _rate(kind: str, settings: tuple[float, ...], count: Any) -> Any:
    return getattr(_Schedule, kind)(*settings)(count)


def _schedule(kind: str, *settings: float) -> Schedule:
    """Its settings stay in Python, so that it can be pickled."""
    return functools.partial(_rate, kind, settings)


def constant_schedule(value: float) -> Schedule:
    """A rate that never changes."""
    return join_schedules([value], [])


def linear_schedule(init_value: float, end_value: float, transition_steps: int) -> Schedule:
    """A straight line over `transition_steps`, and then `end_value`. With none, `init_value`."""
    steps = _steps("linear_schedule", "transition_steps", transition_steps)
    return _schedule("linear", init_value, end_value, steps)


def cosine_decay_schedule(init_value: float, decay_steps: int, alpha: float = 0.0) -> Schedule:
    """Half a cosine over `decay_steps`, down to `alpha` times `init_value`."""
    steps = _steps("cosine_decay_schedule", "decay_steps", decay_steps)
    return _schedule("cosine_decay", init_value, alpha * init_value, steps)


def exponential_decay(init_value: float, transition_steps: int, decay_rate: float) -> Schedule:
    """A rate that shrinks smoothly by `decay_rate` in every `transition_steps`."""
    steps = _steps("exponential_decay", "transition_steps", transition_steps)
    return _schedule("exponential_decay", init_value, steps, decay_rate)


def warmup_cosine_decay_schedule(
    init_value: float,
    peak_value: float,
    warmup_steps: int,
    decay_steps: int,
    end_value: float = 0.0,
) -> Schedule:
    """A straight line up to `peak_value`, and then a cosine. `decay_steps` counts both parts."""
    warmup = _steps("warmup_cosine_decay_schedule", "warmup_steps", warmup_steps)
    steps = _steps("warmup_cosine_decay_schedule", "decay_steps", decay_steps)
    return _schedule("warmup_cosine_decay", init_value, peak_value, end_value, warmup, steps)


def _joined(schedules: tuple[_Rate, ...], boundaries: tuple[int, ...], count: Any) -> Any:
    whole = _Schedule(schedules[0])
    for boundary, schedule in zip(boundaries, schedules[1:], strict=True):
        whole = whole.then_at(boundary, schedule)
    return whole(count)


def join_schedules(schedules: Sequence[_Rate], boundaries: Sequence[int]) -> Schedule:
    """Each schedule in turn. At each boundary the next takes over, and counts from zero."""
    if len(schedules) != len(boundaries) + 1:
        raise ValueError(
            f"join_schedules: there are {len(boundaries)} boundaries for {len(schedules)} "
            "schedules; give one between each two"
        )
    steps = tuple(_steps("join_schedules", "boundaries", boundary) for boundary in boundaries)
    return functools.partial(_joined, tuple(schedules), steps)
