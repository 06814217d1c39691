"""The part of a frame that is picture, and not the bars that were put round it."""

import numpy as np

from gaitwatch.support.arrays import Array

SAMPLES = 96  # Along each line of pixels
STRAYS = 12  # Samples of the outermost line that may be writing
FLAT_LEVELS = 8  # A bar's pixels lie this near its colour, in spite of compression.
RINGING_LINES = 3  # Next to the picture, compression and scaling smear it into the bar.
LEAST_PICTURE = 0.6  # Of the picture's breadth. A line in which less stands out is writing.
LEAST_EDGE = 0.25  # Of a line. A picture may have bars on its other sides too, but not so wide.
MOST_CROSSING = 0.01  # Of the bar's last line. If more stands out, this is a wall with a person.

Box = tuple[int, int, int, int]  # Left, top, right and bottom


def _bar(lines: Array) -> int:
    """How many lines from the start are a bar: one flat colour, up to a straight, sharp edge."""
    outermost = np.sort(lines[0])
    colour = int(outermost[len(outermost) // 2])
    if int(outermost[-STRAYS]) - int(outermost[STRAYS]) > FLAT_LEVELS:
        return 0
    standing_out = (abs(lines.astype(np.int16) - colour) > FLAT_LEVELS).mean(axis=1)
    edge = int(np.argmax(standing_out > LEAST_PICTURE * standing_out.max()))
    is_straight = edge > 0 and standing_out[edge] > LEAST_EDGE
    is_sharp = standing_out[max(edge - RINGING_LINES, 0)] <= MOST_CROSSING
    return edge if is_straight and is_sharp else 0


def picture_box(image: Array) -> Box:
    green = image[..., 1]
    height, width = green.shape
    if min(height, width) < SAMPLES // 2:
        return 0, 0, width, height
    rows = green[:, :: max(width // SAMPLES, 1)]
    columns = green[:: max(height // SAMPLES, 1)].T
    return _bar(columns), _bar(rows), width - _bar(columns[::-1]), height - _bar(rows[::-1])
