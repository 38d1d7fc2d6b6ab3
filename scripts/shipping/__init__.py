"""Makes tarballs and wheels. pip runs this on the user's Python, so it needs only 3.9 and its library."""
