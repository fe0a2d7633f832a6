"""Walker's alias method, which draws by weights in constant time."""

from popsim.core.compiled import Floats, Integers, inlined


@inlined
def level_heights(heights: Floats, aliases: Integers, stack: Integers) -> None:
    """Top up each height below the mean of 1 from a taller one, which becomes its alias.

    A uniformly drawn column then stands for itself with the chance of its height, and otherwise
    for its alias. `stack` holds the short columns from its front, and the tall ones from its back.
    """
    short, tall = 0, len(heights)
    for column in range(len(heights)):
        aliases[column] = column
        if heights[column] < 1:
            stack[short] = column
            short += 1
        else:
            tall -= 1
            stack[tall] = column
    while short and tall < len(heights):
        short -= 1
        column, donor = stack[short], stack[tall]
        aliases[column] = donor
        heights[donor] -= 1 - heights[column]
        if heights[donor] < 1:
            stack[short] = donor
            short += 1
            tall += 1
