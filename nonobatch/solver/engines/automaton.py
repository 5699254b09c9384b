"""A clue as a deterministic automaton that reads its line cell by cell (Pesant's regular constraint).

The states spell the clue out with a blank around each block, so `2a 1b` has the states `.aa.b.`.
To be in a state is to have just read its value. A blank state may repeat, and one between blocks
of different colours may be skipped. State 0 is also the start.
"""

from __future__ import annotations

from collections.abc import Sequence

from nonobatch.puzzle import Clue


class Automaton:
    """Sets of states are bit masks."""

    def __init__(self, clue: Clue, colors: Clue) -> None:
        self.values = [0]  # of each state
        for length, color in zip(clue, colors, strict=True):
            self.values += [color] * length + [0]
        self.states_of = dict.fromkeys(self.values, 0)  # by value
        self._skipping = 0
        for state, value in enumerate(self.values):
            self.states_of[value] |= 1 << state
            if value and self.values[state + 1 : state + 3] not in ([0], [0, value]):
                self._skipping |= (self.values[state + 1] == 0) << state
        self._all = (1 << len(self.values)) - 1
        self.accepting = self._all ^ (self._all >> 2)

    def after(self, states: int) -> int:
        return (states << 1 | states & self.states_of[0] | (states & self._skipping) << 2) & self._all

    def before(self, states: int) -> int:
        return states >> 1 | states & self.states_of[0] | states >> 2 & self._skipping

    def live_states(self, domains: Sequence[int]) -> list[int]:
        """For each cell, the states that some accepted line within the domains has there."""
        readable = {
            domain: sum(states for value, states in self.states_of.items() if domain >> value & 1)
            for domain in set(domains)
        }
        live, states = [], 1
        for domain in domains:
            states = self.after(states) & readable[domain]
            live.append(states)
        states = self.accepting
        for position in reversed(range(len(live))):
            live[position] &= states
            states = self.before(live[position])
        return live

    def domain_of(self, states: int) -> int:
        return sum(1 << value for value, own in self.states_of.items() if states & own)
