"""What guessing and applying share: finding columns by name, and comparing them with the bags."""
