"""Finding winners exactly, without working out every token's exact cost at every unit.

Exact costs are slow, and a matrix product in single precision is fast but rounded. So the product
only rules units out, and exact costs choose among the few that are left.

1. `screen`: one product gives each token a score at each unit, which is a lower bound on its cost.
2. `pruning`: neighbouring units are alike, so a map's weights lie close to a few of their principal
   directions. A product in those alone is shorter, but its bound is looser. A trial on a few tokens
   picks the number of directions.
3. `decision`: a unit contends for a token unless its score shows that it costs more than the unit
   that leads. Most tokens have one contender. For the rest, costs in double precision decide.

The first two steps change the time that a search takes, and never its winners.
"""
