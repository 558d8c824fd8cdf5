"""Rules and program knowledge as data, and the code that loads them."""
