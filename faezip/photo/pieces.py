"""The connected pieces of a mask, to be measured and then kept or dropped whole."""

import cv2
import numpy as np


class Pieces:
    """Each measure is (N,), one for each piece of a boolean (H, W) mask."""

    def __init__(self, mask: np.ndarray, connectivity: int = 8) -> None:
        count, numbers = cv2.connectedComponents(mask.astype(np.uint8), connectivity=connectivity)
        self._numbers = np.asarray(numbers, np.int32)
        self.mask, self.count = mask, count - 1

    def areas(self, where: np.ndarray | None = None) -> np.ndarray:
        """In pixels: of the whole piece, or of its part in a boolean `where`."""
        return self._sums(None, self.mask if where is None else where)

    def means(self, values: np.ndarray, where: np.ndarray | None = None) -> np.ndarray:
        """Of (H, W) `values`, likewise; 0 for a piece that has no pixel there."""
        where = self.mask if where is None else where
        return self._sums(values[where], where) / np.maximum(self.areas(where), 1)

    def chosen(self, wanted: np.ndarray) -> np.ndarray:
        """The mask of the pieces that are `wanted`."""
        if not wanted.any():
            return np.zeros_like(self.mask)
        return np.append(False, wanted).take(self._numbers)

    def _sums(self, values: np.ndarray | None, where: np.ndarray) -> np.ndarray:
        return np.bincount(self._numbers[where], values, self.count + 1)[1:]
