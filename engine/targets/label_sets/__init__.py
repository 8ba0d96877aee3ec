"""Several labels at once: each is a two-class problem, and a bag may lack some of them."""
