"""What policies read: each named set of features, built on the one observation reader."""
