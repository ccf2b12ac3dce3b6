"""Policies for scaling the loss, which keeps small gradients from vanishing in half precision."""

from mindspore import nn
from mindspore.train._checks import Check


class LossScaleManager:
    """A policy. A subclass defines `get_loss_scale`, and the rest if it reacts to overflow."""

    def get_loss_scale(self) -> float:
        raise NotImplementedError(f"{type(self).__name__} does not define get_loss_scale.")

    def get_drop_overflow_update(self) -> bool:
        """Whether a step whose gradients overflow is skipped."""
        return False

    def get_update_cell(self) -> nn.Cell | None:
        """The cell that applies the policy within a step. Without one, the optimizer unscales."""
        return None

    def update_loss_scale(self, overflow: bool) -> None:
        """Hears whether a step overflowed."""


class FixedLossScaleManager(LossScaleManager):
    """One scale throughout. Without `drop_overflow_update`, give the optimizer the scale too."""

    def __init__(self, loss_scale: float = 128.0, drop_overflow_update: bool = True) -> None:
        Check(type(self).__name__).at_least(1, int, float, loss_scale=loss_scale)
        self._loss_scale = loss_scale
        self._drop_overflow_update = drop_overflow_update

    def get_loss_scale(self) -> float:
        return self._loss_scale

    def get_drop_overflow_update(self) -> bool:
        return self._drop_overflow_update

    def get_update_cell(self) -> nn.Cell | None:
        return nn.FixedLossScaleUpdateCell(self._loss_scale) if self._drop_overflow_update else None


class DynamicLossScaleManager(LossScaleManager):
    """The scale falls at each overflow, though not under 1, and rises after a window of none."""

    def __init__(
        self, init_loss_scale: float = 2**24, scale_factor: float = 2, scale_window: int = 2000
    ) -> None:
        check = Check(type(self).__name__)
        check.at_least(1, int, float, init_loss_scale=init_loss_scale)
        check.at_least(1, int, scale_window=scale_window)
        check.types(int, float, scale_factor=scale_factor)
        if not scale_factor > 0:
            check.fail("scale_factor", scale_factor, "a positive number")
        self.loss_scale = init_loss_scale
        self.scale_factor = scale_factor
        self.scale_window = scale_window
        self.cur_iter = 1
        self.last_overflow_iter = 0
        self.bad_step = 0  # Overflows in a row.
        self.bad_step_max = 1000

    def get_loss_scale(self) -> float:
        return self.loss_scale

    def get_drop_overflow_update(self) -> bool:
        return True

    def get_update_cell(self) -> nn.Cell:
        return nn.DynamicLossScaleUpdateCell(self.loss_scale, self.scale_factor, self.scale_window)

    def update_loss_scale(self, overflow: bool) -> None:
        """Follows the update cell on the host, and gives up if overflow never ends."""
        step, self.cur_iter = self.cur_iter, self.cur_iter + 1
        self.bad_step = self.bad_step + 1 if overflow else 0
        if self.bad_step > self.bad_step_max:
            raise RuntimeError(
                f"{type(self).__name__}: {self.bad_step} steps in a row overflowed; "
                f"expected {self.bad_step_max} at most."
            )
        if overflow:
            self.last_overflow_iter = step
            self.loss_scale = max(1, self.loss_scale / self.scale_factor)
        elif (step - self.last_overflow_iter) % self.scale_window == 0:
            self.loss_scale *= self.scale_factor
