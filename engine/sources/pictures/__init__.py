"""Pictures and whole slides as bags of patches.

    files (a photo or a slide) -> grid (where the patches lie) -> encoders -> features

`declaration` is the plug-in. It and `settings` import no picture library.
"""
