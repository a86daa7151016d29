"""What every implementation of the beam search agrees on.

Each step scores the shortlisted neighbours of every beam. A step costs `-log sigmoid(logit)` times the mean
link length there, which estimates its regret, and the cheapest walks go on. Walks that reach one node merge
into the shorter. A node is entered again only by a shorter walk, so there are no loops. A walk ends on
touching the trail from the other end, and is dropped once its bound shows that it cannot beat one that did.
"""

DETOUR = 2.0
"""A walk is lost once it must be this many times as long as the way over an anchor."""
GOOD_ENOUGH = 1.001
"""A walk within this factor of the lower bound is not tried again from the other end."""
HOPELESS = 0.4
"""A one-way walk, which `auto` checks anyway, drops a beam that costs this many mean links over the best.

The links are those of the previous step's best beam. A GPU scores all beams at once, and so drops none.
"""
CONVINCING = 4.2
"""A lone one-way beam scores no more of a long shortlist once a step of the first half has this logit."""
