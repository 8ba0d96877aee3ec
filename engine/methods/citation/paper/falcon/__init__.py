"""FALCON's multi-level filtering (Yang and Shen, CIKM 2018, section 3).

In the paper                               Here
Formulas 5, 6 and 10; Lemmas 3.2 to 3.4    `lemmas`
Filtering conditions 1 to 7                `conditions`
3.1.1 Bag-level filtering                  `measure`
3.1.2 Instance-level filtering             `minimal` and `maximal`, one for each Hausdorff distance
3.1.3 Selecting landmarks                  `landmarks`
3.2 The heap                               `citer_search`, in the folder above

`distance_cache` computes and counts the distances between instances. `trace` counts each skip, and
can record it with one of the `proofs`.
"""
