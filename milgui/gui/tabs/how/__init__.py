"""The "How it works" tab: Citation KNN, FALCON and FAMER, drawn on a few bags in the plane."""
