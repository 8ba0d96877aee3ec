"""Results as files for other people and programs. Users' names stay text in all of them."""
