"""What single replicas show that their sum doesn't: spikes as they start, holes, and an uneven load."""

import numpy as np

from sizer.history.series import Replicas
from sizer.reading.cells import Floats, Mask

STARTUP_SECONDS = 300
_UNEVEN = 1.4  # times the mean
_BUSIEST_STEPS = 0.95  # the quantile from which a step is one of the busiest
_HIDDEN = 1.05  # times the peak that was seen


def _lifetimes(has_value: Mask) -> Mask:
    """Mark each column from its first row with a value to its last."""
    return np.logical_or.accumulate(has_value, axis=1) & np.logical_or.accumulate(has_value[:, ::-1], axis=1)[:, ::-1]


def without_startup_spikes(cpu: Floats, seconds: Floats, step: float) -> Floats:
    """Return the pods' CPU without what they used as they started.

    `cpu` has a row for each pod. At a longer step, a pod's first value may be long after its start.
    """
    if step > STARTUP_SECONDS:
        return cpu
    first = (cpu > 0).argmax(axis=1)[:, None]
    is_starting = (first > 0) & (seconds < seconds[first] + STARTUP_SECONDS)
    busiest_started = np.fmax.reduce(np.where(is_starting, np.nan, cpu))
    return np.where(is_starting & (busiest_started > 0), np.minimum(cpu, busiest_started), cpu)


def replicas_of(cpu: Floats) -> Replicas:
    """Some exports fill a pod's column with zeros before it starts and after it ends."""
    return Replicas(busiest=np.fmax.reduce(cpu), running=(_lifetimes(cpu > 0) & ~np.isnan(cpu)).sum(axis=0))


def hidden_peak(parts: Floats) -> int | None:
    """The row at which the sum might have been highest, if holes in running parts could hide a higher peak."""
    is_empty, seen = np.isnan(parts), np.nansum(parts, axis=0)
    holes = _lifetimes(~is_empty) & is_empty & ~is_empty.all(axis=0)
    possible = seen + (holes * np.nan_to_num(parts).max(axis=1, initial=0)[:, None]).sum(axis=0)
    return int(possible.argmax()) if possible.max(initial=0) > _HIDDEN * seen.max(initial=0) else None


def is_uneven(total: Floats, replicas: Replicas) -> bool:
    """Whether one replica carries far more than the others in most of the busiest steps, as a leader does."""
    is_busy = total >= np.quantile(total, _BUSIEST_STEPS)
    is_lopsided = replicas.busiest * replicas.running > _UNEVEN * total
    return bool(is_lopsided[is_busy].mean() > 0.5)
