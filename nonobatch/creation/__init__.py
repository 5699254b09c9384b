"""A puzzle from a drawing, a logo or a photograph.

`framing` finds the subject and crops to it. `ink`, or `palette` for colours, gives each cell a *score* for
each value: how well that value would stand for its part of the image, from 0 to 1. The best values are the
first picture. `adjusting` then changes the cells whose scores were closest, until reasoning solves it.
"""

MIN_SIDE = 2
MAX_SIDE = 100
MAX_COLORS = 12  # more cannot be told apart in print
