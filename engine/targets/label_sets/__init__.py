"""Several labels at once: each is a two-class problem, and a bag may lack some of them.

Leaving one bag out would tilt each model against that bag's labels. So for each label, such a fold
is also not told that label of one random bag from the other side.
"""
