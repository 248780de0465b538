"""Teams that Scrimmage runs itself: the board, the backends, and the controller between them."""
