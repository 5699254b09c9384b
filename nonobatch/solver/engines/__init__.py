"""Engines that share no deduction with the main solver, for second opinions and for comparison.

None of them splits, so none is ever handed a branch of its own making. Given decisions all the
same, each covers the whole puzzle, which includes the branch.
"""
