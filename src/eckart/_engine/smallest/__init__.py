"""The smallest singular triplets, found as the leading ones of an inverse."""
