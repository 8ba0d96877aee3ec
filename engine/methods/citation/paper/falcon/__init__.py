"""FALCON's multi-level filtering (Yang and Shen, CIKM 2018, section 3).

`landmarks` groups each bag's instances, `lemmas` turns distances to landmarks into bounds,
`measure` applies condition 1, `minimal` conditions 3, 5 and 6, and `maximal` 2, 4 and 7.
`trace` counts each skip, and can record it with one of the `proofs`.
The heap around them is in `citer_search`.
"""
