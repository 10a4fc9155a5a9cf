"""Human ratings, and how well a scorer agrees with them."""
